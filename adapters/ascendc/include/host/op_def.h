// Namespace ops: an operator's definition.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "contexts.h"

namespace ops {

enum Option { IGNORE, OPTIONAL, REQUIRED, DYNAMIC, VIRTUAL };
enum class DependScope { ALL, TILING };
enum class FollowType { ALL, DTYPE, FORMAT, SHAPE };
enum class FormatCheckOption { DEFAULT, STRICT };
enum class CommentSection { CATEGORY, BRIEF, CONSTRAINTS, RESTRICTIONS, SEE, THIRDPARTYFWKCOMPAT };
enum class ScalarType {
  UINT64,
  INT64,
  UINT32,
  INT32,
  UINT16,
  INT16,
  UINT8,
  INT8,
  FLOAT32,
  FLOAT16
};

struct ScalarVar {
  template <class Number>
  ScalarVar(ScalarType, Number number) : value(static_cast<double>(number)) {}

  double value;
};

struct OpParamDef {
  OpParamDef& ParamType(Option value) {
    option = value;
    return *this;
  }
  OpParamDef& DataType(const std::vector<ge::DataType>& list);
  OpParamDef& DataTypeList(const std::vector<ge::DataType>& list) {
    goes_with_every_row = true;
    return DataType(list);
  }
  OpParamDef& Follow(const char* input, FollowType what = FollowType::ALL) {
    if (what == FollowType::ALL || what == FollowType::DTYPE) follows = input;
    return *this;
  }
  OpParamDef& InitValue(const ScalarVar& scalar) {
    has_initial_value = true;
    initial_value = scalar.value;
    return *this;
  }
  OpParamDef& InitValue(uint64_t zero) { return InitValue(ScalarVar(ScalarType::UINT64, zero)); }
  OpParamDef& InitValue(const std::vector<ScalarVar>& by_row) { return InitValue(by_row.at(0)); }
  OpParamDef& OutputShapeDependOnCompute() {
    has_computed_shape = true;
    return *this;
  }
  OpParamDef& Format(const std::vector<ge::Format>&) { return *this; }
  OpParamDef& FormatList(const std::vector<ge::Format>&) { return *this; }
  OpParamDef& UnknownShapeFormat(const std::vector<ge::Format>&) { return *this; }
  OpParamDef& FormatForBinQuery(const std::vector<ge::Format>&) { return *this; }
  OpParamDef& DataTypeForBinQuery(const std::vector<ge::DataType>&) { return *this; }
  OPSIEVE_IGNORED(OpParamDef, AutoContiguous)
  OPSIEVE_IGNORED(OpParamDef, IgnoreContiguous)
  OPSIEVE_IGNORED(OpParamDef, ValueDepend)
  OPSIEVE_IGNORED(OpParamDef, Scalar)
  OPSIEVE_IGNORED(OpParamDef, ScalarList)
  OPSIEVE_IGNORED(OpParamDef, To)
  OPSIEVE_IGNORED(OpParamDef, Version)
  OPSIEVE_IGNORED(OpParamDef, Comment)

  std::string name;
  Option option = REQUIRED;
  std::vector<int32_t> dtypes;
  bool goes_with_every_row = false;
  std::string follows;
  bool has_initial_value = false;
  double initial_value = 0;
  bool has_computed_shape = false;
};

struct OpAttrDef {
  using Type = opsieve::ascendc::abi::AttributeType;

  OpAttrDef& Int() { return of(Type::integer, false); }
  OpAttrDef& Float() { return of(Type::real, false); }
  OpAttrDef& Bool() { return of(Type::boolean, false); }
  OpAttrDef& String() { return of(Type::text, false); }
  OpAttrDef& ListInt() { return of(Type::integers, false); }
  OpAttrDef& ListFloat() { return of(Type::reals, false); }
  OpAttrDef& ListBool() { return of(Type::booleans, false); }
  OpAttrDef& ListListInt() { return of(Type::lists_of_integers, false); }
  OpAttrDef& Int(int64_t value);
  OpAttrDef& Float(float value);
  OpAttrDef& Bool(bool value);
  OpAttrDef& String(const char* value);
  OpAttrDef& ListInt(const std::vector<int64_t>& value);
  OpAttrDef& ListFloat(const std::vector<float>& value);
  OpAttrDef& ListBool(const std::vector<bool>& value);
  OpAttrDef& ListListInt(const std::vector<std::vector<int64_t>>& value);
  OPSIEVE_IGNORED(OpAttrDef, AttrType)
  OPSIEVE_IGNORED(OpAttrDef, Version)
  OPSIEVE_IGNORED(OpAttrDef, Comment)

  // What RuntimeAttrs gives for it.
  const void* value() const;

  std::string name;
  Type type = Type::integer;
  bool has_default = false;
  // A bool is read from its first byte.
  int64_t integer = 0;
  float real = 0;
  std::string text;
  gert::ContinuousVector list;
  gert::ContinuousVectorVector lists;

 private:
  OpAttrDef& of(Type its_type, bool has_value = true) {
    type = its_type;
    has_default = has_value;
    return *this;
  }
};

// These classes are built and copied in runtime.cpp, so that no project pays for compiling that.
struct Parameters {
  Parameters();
  Parameters(const Parameters&);
  Parameters& operator=(const Parameters&);
  ~Parameters();

  OpParamDef& Input(const char* name);
  OpParamDef& Output(const char* name);

  std::deque<OpParamDef> inputs;
  std::deque<OpParamDef> outputs;
};

struct OpAICoreConfig : Parameters {
  OpAICoreConfig() = default;
  OpAICoreConfig(const char* /*soc*/) {}

  OpAICoreConfig& ExtendCfgInfo(const char* key, const char* value);
  OPSIEVE_IGNORED(OpAICoreConfig, DynamicCompileStaticFlag)
  OPSIEVE_IGNORED(OpAICoreConfig, DynamicFormatFlag)
  OPSIEVE_IGNORED(OpAICoreConfig, DynamicRankSupportFlag)
  OPSIEVE_IGNORED(OpAICoreConfig, DynamicShapeSupportFlag)
  OPSIEVE_IGNORED(OpAICoreConfig, NeedCheckSupportFlag)
  OPSIEVE_IGNORED(OpAICoreConfig, PrecisionReduceFlag)

  std::string kernel_file;
  std::string kernel_function;
};

struct OpAICoreDef {
  OpAICoreDef& SetTiling(gert::OpImplRegisterV2::TilingKernelFunc function) {
    gert::OpImplRegisterV2(type.c_str()).Tiling(function);
    return *this;
  }
  OpAICoreDef& LaunchWithZeroEleOutputTensors(bool launches) {
    launches_when_empty = launches;
    return *this;
  }
  void AddConfig(const char* soc, const OpAICoreConfig& config = {});
  OPSIEVE_IGNORED(OpAICoreDef, SetTilingParse)
  OPSIEVE_IGNORED(OpAICoreDef, SetCheckSupport)
  OPSIEVE_IGNORED(OpAICoreDef, SetOpSelectFormat)
  OPSIEVE_IGNORED(OpAICoreDef, SetOpSpecInfo)
  OPSIEVE_IGNORED(OpAICoreDef, SetOpSupportInfo)
  OPSIEVE_IGNORED(OpAICoreDef, SetParamGeneralize)

  std::string type;
  std::map<std::string, OpAICoreConfig> configs;
  bool launches_when_empty = false;
};

class OpDef : public Parameters {
 public:
  explicit OpDef(const char* type);
  ~OpDef();

  OpAttrDef& Attr(const char* name);
  OpAICoreDef& AICore() { return core_; }
  OPSIEVE_IGNORED(OpDef, SetInferShape)
  OPSIEVE_IGNORED(OpDef, SetInferShapeRange)
  OPSIEVE_IGNORED(OpDef, SetInferDataType)
  OPSIEVE_IGNORED(OpDef, FormatMatchMode)
  OPSIEVE_IGNORED(OpDef, EnableFallBack)
  OPSIEVE_IGNORED(OpDef, Comment)

  const std::deque<OpAttrDef>& opsieve_attributes() const { return attributes_; }

 private:
  std::deque<OpAttrDef> attributes_;
  OpAICoreDef core_;
};

// A definition may use constants of other files, so it is made only once they all have values.
bool register_definition(OpDef* (*make)());
bool register_config(const char* type, const char* soc, OpAICoreConfig (*make)());

}  // namespace ops

#define OP_ADD(type, ...)              \
  static const bool OPSIEVE_NEW_NAME = \
      ::ops::register_definition([]() -> ::ops::OpDef* { return new type(#type); })
#define REGISTER_OP_AICORE_CONFIG(type, soc, make) \
  static const bool OPSIEVE_NEW_NAME = ::ops::register_config(#type, #soc, make)
