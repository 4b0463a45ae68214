// Namespace ge: statuses, dtypes and formats.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "../both/codes.h"

namespace ge {

using char_t = char;
using float32_t = float;
using graphStatus = uint32_t;
using Status = uint32_t;
constexpr graphStatus GRAPH_SUCCESS = 0;
constexpr graphStatus GRAPH_FAILED = 0xffffffff;
constexpr graphStatus GRAPH_PARAM_INVALID = 50331649;
constexpr graphStatus GRAPH_PARAM_OUT_OF_RANGE = 50331650;
constexpr Status SUCCESS = GRAPH_SUCCESS;
constexpr Status FAILED = GRAPH_FAILED;
constexpr int64_t UNKNOWN_DIM = -1;
constexpr int64_t UNKNOWN_DIM_NUM = -2;
// GetSizeByDataType gives this plus the bits, for a dtype of less than a byte.
constexpr int32_t kDataTypeSizeBitOffset = 1000;

#define OPSIEVE_GE_DTYPE(name, code, ...) DT_##name = (code),
#define OPSIEVE_GE_FORMAT(name, code) FORMAT_##name = (code),
enum DataType { OPSIEVE_ASCENDC_DTYPES(OPSIEVE_GE_DTYPE) };
enum Format { OPSIEVE_ASCENDC_FORMATS(OPSIEVE_GE_FORMAT) };

int GetSizeByDataType(DataType dtype);
int64_t GetSizeInBytes(int64_t count, DataType dtype);
const char* GetFormatName(Format format);
inline int32_t GetPrimaryFormat(int32_t format) { return format & 0xff; }

struct TypeUtils {
  static std::string DataTypeToSerialString(DataType dtype);
  static std::string FormatToSerialString(Format format) { return GetFormatName(format); }
  static bool GetDataTypeLength(DataType dtype, uint32_t& length) {
    length = GetSizeByDataType(dtype);
    return GetSizeByDataType(dtype) > 0;
  }
};

class AscendString {
 public:
  AscendString(const char* text = "") : text_(text) {}
  const char* GetString() const { return text_.c_str(); }
  size_t GetLength() const { return text_.size(); }

 private:
  std::string text_;
};

// The shape that the high-level library's tiling functions take.
class Shape {
 public:
  Shape() = default;
  explicit Shape(std::vector<int64_t> dims) : dims_(std::move(dims)) {}
  size_t GetDimNum() const { return dims_.size(); }
  int64_t GetDim(size_t axis) const { return axis < dims_.size() ? dims_[axis] : 0; }
  std::vector<int64_t> GetDims() const { return dims_; }

 private:
  std::vector<int64_t> dims_;
};

// Only graph mode calls the functions that take these, so they are never defined.
struct TensorDesc {
  Shape GetShape() const;
  Shape GetOriginShape() const;
  DataType GetDataType() const;
  Format GetFormat() const;
  Format GetOriginFormat() const;
};

struct Operator {
  TensorDesc GetInputDesc(uint32_t index) const;
  TensorDesc GetOutputDesc(uint32_t index) const;
  TensorDesc GetInputDescByName(const char* name) const;
  TensorDesc GetOutputDescByName(const char* name) const;
  template <class T>
  graphStatus GetAttr(const char* /*name*/, T& /*value*/) const {
    return GRAPH_FAILED;
  }
};

}  // namespace ge
