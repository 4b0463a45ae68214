// The log of the host side. The first error that a tiling function logs is the reason for its
// refusal. Everything else is dropped, unevaluated.
#pragma once

#include <initializer_list>
#include <string>
#include <vector>

#include "shapes.h"

namespace opsieve_log {

void error(const char* format, ...);

struct Text {
  Text(const char* text) : text(text != nullptr ? text : "") {}
  Text(const std::string& text) : text(text.c_str()) {}

  const char* text;
};
// As "invalid shape: x; [2, 3]; it must have three axes".
void invalid(const char* what, std::initializer_list<Text> details);

}  // namespace opsieve_log

namespace Ops::Base {

inline std::string ToString(ge::DataType dtype) {
  return ge::TypeUtils::DataTypeToSerialString(dtype);
}
inline std::string ToString(ge::Format format) { return ge::GetFormatName(format); }
std::string ToString(const gert::Shape& shape);
std::string ToString(const std::vector<const gert::Shape*>& shapes);
inline const char* GetSafeStr(const opsieve_log::Text& name) { return name.text; }
inline const char* GetOpInfo(const opsieve_log::Text& name) { return name.text; }
inline const char* GetOpInfo(const void* /*context*/) { return ""; }
inline uint64_t GetTid() { return 0; }

}  // namespace Ops::Base

#define DLOG_DEBUG 0
#define DLOG_INFO 1
#define DLOG_WARN 2
#define DLOG_ERROR 3
enum { OP = 63 };
constexpr int32_t OP_MODULE_ID = OP;
inline int32_t CheckLogLevel(int32_t /*module*/, int32_t level) { return level == DLOG_ERROR; }
#define DlogRecord(module, level, ...) \
  ((level) == DLOG_ERROR ? ::opsieve_log::error(__VA_ARGS__) : void())

#define OP_LOGE(name, ...) ::opsieve_log::error(__VA_ARGS__)
#define OP_LOGE_WITHOUT_REPORT OP_LOGE
#define OP_LOGE_LIBOPAPI_REPORT OP_LOGE
#define D_OP_LOGE OP_LOGE
#define REPORT_INNER_ERR_MSG OP_LOGE
#define OP_LOGD(...) void()
#define OP_LOGI OP_LOGD
#define OP_LOGW OP_LOGD
#define D_OP_LOGD OP_LOGD
#define D_OP_LOGI OP_LOGD
#define D_OP_LOGW OP_LOGD
#define REPORT_PREDEFINED_ERR_MSG OP_LOGD

#define likely(condition) (!!(condition))
#define unlikely(condition) (!!(condition))

#define OP_CHECK_IF(condition, log, leave) \
  do {                                     \
    if (condition) {                       \
      log;                                 \
      leave;                               \
    }                                      \
  } while (false)
#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer)                          \
  OP_CHECK_IF((pointer) == nullptr, OP_LOGE(context, "%s is null", #pointer), \
              return ge::GRAPH_FAILED)

#define OPSIEVE_INVALID(what, name, ...) ::opsieve_log::invalid(what, {__VA_ARGS__})
#define OP_LOGE_WITH_INVALID_INPUT_SHAPE(name, index, ...) \
  OPSIEVE_INVALID("shape", name, __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_SHAPESIZE OP_LOGE_WITH_INVALID_INPUT_SHAPE
#define OP_LOGE_WITH_INVALID_INPUT(...) OPSIEVE_INVALID("input", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_ARGUMENT_WITH_REASON(...) OPSIEVE_INVALID("input", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_ATTR(...) OPSIEVE_INVALID("attribute", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_ATTR_SIZE(...) OPSIEVE_INVALID("attribute", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_DTYPE(...) OPSIEVE_INVALID("dtype", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE(...) OPSIEVE_INVALID("dtype", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE_WITH_REASON(...) OPSIEVE_INVALID("dtype", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPES_WITH_REASON(...) OPSIEVE_INVALID("dtype", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_FORMAT(...) OPSIEVE_INVALID("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT(...) OPSIEVE_INVALID("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT_WITH_REASON(...) OPSIEVE_INVALID("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMATS_WITH_REASON(...) OPSIEVE_INVALID("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE(...) OPSIEVE_INVALID("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE_WITH_REASON(...) OPSIEVE_INVALID("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPES_WITH_REASON(...) OPSIEVE_INVALID("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM(...) OPSIEVE_INVALID("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM_WITH_REASON(...) OPSIEVE_INVALID("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIMS_WITH_REASON(...) OPSIEVE_INVALID("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE(...) OPSIEVE_INVALID("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE_WITH_REASON(...) OPSIEVE_INVALID("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZES_WITH_REASON(...) OPSIEVE_INVALID("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE(...) OPSIEVE_INVALID("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE_WITH_REASON(...) OPSIEVE_INVALID("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUES_WITH_REASON(...) OPSIEVE_INVALID("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE(...) OPSIEVE_INVALID("count", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE_WITH_REASON(...) OPSIEVE_INVALID("count", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUM(...) OPSIEVE_INVALID("count", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUMS_WITH_REASON(...) OPSIEVE_INVALID("count", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_STRIDE(...) OPSIEVE_INVALID("stride", __VA_ARGS__)
