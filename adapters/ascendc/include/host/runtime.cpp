// The part of every host library that is opsieve's own. The user's compiler builds it, once.
#include <cstdarg>

#include "host.h"

namespace abi_ = opsieve::ascendc::abi;

namespace {

struct ChipConfig {
  const char* type;
  const char* soc;
  ops::OpAICoreConfig (*make)();
};

// An OpDef, ready to be called.
struct Operator {
  ops::OpDef* definition;
  gert::OpImplRegisterV2::Functions functions;
  void* compile_info = nullptr;
};

struct State {
  // The project's files register these as the library loads.
  std::vector<ops::OpDef* (*)()> definitions;
  std::vector<ChipConfig> configs;
  std::map<std::string, gert::OpImplRegisterV2::Functions> functions;
  std::map<std::string, optiling::TilingDef* (*)()> tiling_data;
  const opsieve_keys::Selections* selections = nullptr;

  fe::PlatFormInfos platform;
  std::vector<Operator> operators;

  // Of the last request.
  gert::TilingData data;
  std::string error;
  // Why it could not go on, whatever the tiling function made of the exception.
  abi_::Tiling::Status obstacle = abi_::Tiling::Status::done;
};

State& state() {
  static State& the_state = *new State();
  return the_state;
}

// The description lives as long as the library.
template <class T>
abi_::List<T> kept(const std::vector<T>& items) {
  T* copy = new T[items.size()];
  std::copy(items.begin(), items.end(), copy);
  return {copy, items.size()};
}

template <class Definition>
Definition& named(std::deque<Definition>& list, const char* name) {
  for (Definition& each : list) {
    if (each.name == name) return each;
  }
  list.emplace_back().name = name;
  return list.back();
}

// A chip's configuration overrides what it repeats.
abi_::List<abi_::TensorDefinition> describe_tensors(const std::deque<ops::OpParamDef>& common,
                                                    const std::deque<ops::OpParamDef>& of_chip) {
  std::vector<abi_::TensorDefinition> list;
  for (const ops::OpParamDef& usual : common) {
    const ops::OpParamDef* p = &usual;
    for (const ops::OpParamDef& own : of_chip) p = own.name == usual.name ? &own : p;
    const ops::OpParamDef& typed = p->dtypes.empty() && p->follows.empty() ? usual : *p;
    const ops::OpParamDef& initial = p->has_initial_value ? *p : usual;
    list.push_back({p->name.c_str(), p->option == ops::OPTIONAL, p->option == ops::DYNAMIC,
                    kept(typed.dtypes), typed.goes_with_every_row, typed.follows.c_str(),
                    initial.has_initial_value, initial.initial_value, usual.has_computed_shape});
  }
  return kept(list);
}

abi_::OperatorDefinition describe_operator(const Operator& op) {
  ops::OpAICoreDef& core = op.definition->AICore();
  for (const ChipConfig& config : state().configs) {
    if (core.type == config.type) core.AddConfig(config.soc, config.make());
  }
  std::vector<const char*> socs;
  socs.reserve(core.configs.size());
  for (const auto& [soc, config] : core.configs) socs.push_back(soc.c_str());
  std::vector<abi_::AttributeDefinition> attributes;
  for (const ops::OpAttrDef& each : op.definition->opsieve_attributes())
    attributes.push_back({each.name.c_str(), each.type, each.has_default});
  // Older sources have another name for the 950.
  const bool is_old =
      state().platform.chip.architecture == 3510 && core.configs.count("ascend910_95") > 0;
  const ops::OpAICoreConfig& own =
      core.configs[is_old ? "ascend910_95" : state().platform.chip.soc];
  if (is_old) socs.push_back(state().platform.chip.soc);
  // An OpDef may leave all its tensors to the chips' configurations.
  if (op.definition->inputs.empty()) op.definition->inputs = own.inputs;
  if (op.definition->outputs.empty()) op.definition->outputs = own.outputs;
  return {core.type.c_str(),
          describe_tensors(op.definition->inputs, own.inputs),
          describe_tensors(op.definition->outputs, own.outputs),
          kept(attributes),
          kept(socs),
          own.kernel_file.c_str(),
          own.kernel_function.c_str(),
          op.functions.tiling != nullptr,
          core.launches_when_empty};
}

void describe_struct(const optiling::TilingDef& data, const char* registered_for,
                     std::vector<abi_::TilingStruct>& structs) {
  std::vector<abi_::TilingField> fields;
  for (const optiling::TilingDef::Field& field : data.opsieve_fields()) {
    if (field.is_struct) describe_struct(data.opsieve_nested(field), "", structs);
    fields.push_back(field.layout);
  }
  structs.push_back({data.opsieve_name(), registered_for, kept(fields)});
}

const abi_::Description* describe(const abi_::Platform* platform) {
  State& s = state();
  s.platform.chip = *platform;
  s.operators.clear();
  std::vector<abi_::OperatorDefinition> operators;
  for (const auto make : s.definitions) {
    ops::OpDef* definition = make();
    s.operators.push_back({definition, s.functions[definition->AICore().type]});
    operators.push_back(describe_operator(s.operators.back()));
  }
  std::vector<abi_::TilingStruct> structs;
  for (const auto& [type, make] : s.tiling_data) describe_struct(*make(), type.c_str(), structs);
  return new abi_::Description{kept(operators), kept(structs)};
}

void place_tensors(abi_::List<abi_::Tensor> given, size_t positions, gert::Arguments& arguments) {
  arguments.anchors.resize(positions);
  arguments.tensors.resize(given.size());
  for (size_t i = 0; i < given.size(); ++i) {
    gert::AnchorInstanceInfo& anchor = arguments.anchors[given[i].position];
    if (anchor.count++ == 0) anchor.start = i;
    gert::Tensor& tensor = arguments.tensors[i];
    tensor.dtype = static_cast<ge::DataType>(given[i].dtype);
    tensor.data = given[i].data;
    for (const int64_t extent : given[i].shape) tensor.shape.MutableOriginShape().AppendDim(extent);
    tensor.shape.MutableStorageShape() = tensor.shape.GetOriginShape();
  }
}

void set_attribute(ops::OpAttrDef& attribute, const abi_::Attribute& given) {
  switch (attribute.type) {
    case abi_::AttributeType::integer:
    case abi_::AttributeType::boolean: attribute.integer = given.integers[0]; break;
    case abi_::AttributeType::real: attribute.real = static_cast<float>(given.real); break;
    case abi_::AttributeType::text: attribute.text = given.text; break;
    case abi_::AttributeType::integers: attribute.list.assign<int64_t>(given.integers); break;
    case abi_::AttributeType::reals: attribute.list.assign<float>(given.integers); break;
    case abi_::AttributeType::booleans: attribute.list.assign<bool>(given.integers); break;
    case abi_::AttributeType::lists_of_integers: break;
  }
}

ge::graphStatus call_tiling(Operator& op, gert::TilingContext& context) {
  if (op.functions.parse != nullptr && op.compile_info == nullptr) {
    gert::TilingParseContext parsing;
    parsing.node = context.node;
    parsing.platform = context.platform;
    parsing.compile_info = op.functions.new_compile_info();
    if (op.functions.parse(&parsing) != ge::GRAPH_SUCCESS) return ge::GRAPH_FAILED;
    op.compile_info = parsing.compile_info;
  }
  context.compile_info = op.compile_info;
  return op.functions.tiling(&context);
}

const abi_::Tiling* tile(const abi_::Request* request) {
  using Status = abi_::Tiling::Status;
  static abi_::Tiling result;
  State& s = state();
  Operator& op = s.operators[request->operator_index];
  gert::TilingContext context;
  context.node.type = op.definition->AICore().type.c_str();
  context.platform = &s.platform;
  context.data = &s.data;
  place_tensors(request->inputs, op.definition->inputs.size(), context.node.inputs);
  place_tensors(request->outputs, op.definition->outputs.size(), context.node.outputs);
  std::deque<ops::OpAttrDef> attributes = op.definition->opsieve_attributes();
  for (size_t i = 0; i < attributes.size(); ++i) {
    if (request->attributes[i].is_given) set_attribute(attributes[i], request->attributes[i]);
    context.node.attributes.values.push_back(attributes[i].value());
  }
  std::memset(s.data.GetData(), 0, s.data.GetCapacity());
  s.data.SetDataSize(0);
  s.error.clear();
  s.obstacle = Status::done;

  Status status = Status::threw;
  try {
    status = call_tiling(op, context) == ge::GRAPH_SUCCESS ? Status::done : Status::refused;
  } catch (const std::exception& error) {
    s.error = error.what();
  } catch (...) {
    s.error = "it is no std::exception";
  }
  result = {s.obstacle != Status::done ? s.obstacle : status,
            s.error.c_str(),
            context.key,
            context.cores,
            context.workspace_count > 0 ? context.workspaces[0] : 0,
            {static_cast<const uint8_t*>(s.data.GetData()),
             std::min(s.data.GetDataSize(), s.data.GetCapacity())}};
  return &result;
}

using opsieve_keys::Kind;
using opsieve_keys::Parameter;
using opsieve_keys::Parameters;

// ASCENDC_TPL_INPUT and ASCENDC_TPL_OUTPUT stand for any code.
bool allows(const Parameter& parameter, uint64_t value) {
  for (const uint64_t listed : parameter.values) {
    if (listed == value || (parameter.kind != Kind::number && listed >= ASCENDC_TPL_INPUT(0)))
      return true;
  }
  return false;
}

// A selection that does not mention a parameter takes all of its values.
const Parameter& selected(const Parameters& selection, const Parameter* declared) {
  for (const Parameter& each : selection.items) {
    if (std::strcmp(each.name, declared->name) == 0) return each;
  }
  return *declared;
}

// Null if no selection has these arguments.
const Parameters* selection_with(const std::vector<uint64_t>& arguments) {
  const std::vector<Parameter>& declared = state().selections->declared.items;
  if (arguments.size() != declared.size()) return nullptr;
  for (const Parameters& selection : state().selections->items) {
    size_t i = 0;
    while (i < declared.size() && allows(selected(selection, &declared[i]), arguments[i]) &&
           allows(declared[i], arguments[i]))
      ++i;
    if (i == declared.size()) return &selection;
  }
  return nullptr;
}

uint64_t bits_for(const Parameter& declared, uint64_t value) {
  if (declared.kind != Kind::number) return value;
  return std::find(declared.values.begin(), declared.values.end(), value) - declared.values.begin();
}

abi_::Instance instance_for(uint64_t key) {
  static std::string text;
  if (state().selections == nullptr) return {};
  std::vector<uint64_t> arguments;
  text.clear();
  for (const Parameter& declared : state().selections->declared.items) {
    uint64_t value = key & ((uint64_t{1} << declared.bits) - 1);
    key >>= declared.bits;
    if (declared.kind == Kind::number && value >= declared.values.size()) return {};
    if (declared.kind == Kind::number) value = declared.values[value];
    arguments.push_back(value);
    text += (text.empty() ? "" : ",") + std::string(declared.kind == Kind::dtype ? "#" : "") +
            std::to_string(value);
  }
  const Parameters* selection = key == 0 ? selection_with(arguments) : nullptr;
  if (selection == nullptr) return {};
  abi_::Instance instance{true, text.c_str()};
  for (const Parameter& each : selection->items) {
    if (each.kind == Kind::tiling_struct) instance.tiling_struct = each.name;
  }
  return instance;
}

// None if they cannot be listed: there are too many, or they depend on the tensors' dtypes.
abi_::List<uint64_t> template_keys() {
  constexpr size_t kMostKeys = 4096;
  if (state().selections == nullptr) return {};
  std::vector<uint64_t> all;
  for (const Parameters& selection : state().selections->items) {
    std::vector<uint64_t> keys = {0};
    int shift = 0;
    for (const Parameter& declared : state().selections->declared.items) {
      std::vector<uint64_t> longer;
      for (const uint64_t value : selected(selection, &declared).values) {
        if (declared.kind != Kind::number && value >= ASCENDC_TPL_INPUT(0)) return {};
        for (const uint64_t key : keys) longer.push_back(key | bits_for(declared, value) << shift);
        if (all.size() + longer.size() > kMostKeys) return {};
      }
      keys.swap(longer);
      shift += declared.bits;
    }
    all.insert(all.end(), keys.begin(), keys.end());
  }
  return kept(all);
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const abi_::Library opsieve_host_library = {
    describe, tile, instance_for, template_keys};

// The body of each function that no compiled file defines.
extern "C" void opsieve_lacks(const char* function) {
  state().obstacle = abi_::Tiling::Status::lacks_function;
  throw std::runtime_error(function);
}

namespace opsieve_keys {

Parameter::Parameter(const char* its_name, Kind its_kind, int its_bits,
                     std::initializer_list<Number> numbers)
    : name(its_name), kind(its_kind), bits(its_bits) {
  const Number* next = numbers.begin();
  // A number's values start with a mode, and unless that is a list, with a count of ranges.
  if (kind == Kind::number && (next++)->value != ASCENDC_TPL_UI_LIST) {
    for (uint64_t ranges = (next++)->value; ranges > 0 && next + 1 < numbers.end(); --ranges) {
      for (uint64_t value = next[0].value; value <= next[1].value; ++value) values.push_back(value);
      next += 2;
    }
  }
  for (; next < numbers.end(); ++next) values.push_back(next->value);
}

Parameters::Parameters(std::initializer_list<Parameter> list) : items(list) {}
Parameters::Parameters(const Parameters&) = default;
Parameters::~Parameters() = default;

Selections::Selections(const Parameters& parameters, std::initializer_list<Parameters> list)
    : declared(parameters), items(list) {
  state().selections = this;
}
Selections::~Selections() = default;

uint64_t encode(const Selections& selections, std::initializer_list<Number> numbers) {
  state().selections = &selections;
  std::vector<uint64_t> arguments;
  for (const Number& number : numbers) arguments.push_back(number.value);
  if (selection_with(arguments) == nullptr) {
    opsieve_log::error("GET_TPL_TILING_KEY was given arguments that ASCENDC_TPL_SEL does not list");
    return UINT64_MAX;
  }
  uint64_t key = 0;
  for (size_t i = arguments.size(); i-- > 0;) {
    const Parameter& declared = selections.declared.items[i];
    key = key << declared.bits | bits_for(declared, arguments[i]);
  }
  return key;
}

}  // namespace opsieve_keys

namespace opsieve_log {

void error(const char* format, ...) {
  if (!state().error.empty()) return;
  char text[1024];
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  state().error = text;
}

void invalid(const char* what, std::initializer_list<Text> details) {
  std::string text;
  for (const Text& detail : details) text += (text.empty() ? "" : "; ") + std::string(detail.text);
  error("invalid %s: %s", what, text.c_str());
}

}  // namespace opsieve_log

namespace Ops::Base {

std::string ToString(const gert::Shape& shape) {
  std::string text;
  for (size_t axis = 0; axis < shape.GetDimNum(); ++axis)
    text += (axis > 0 ? ", " : "") + std::to_string(shape[axis]);
  return "[" + text + "]";
}

std::string ToString(const std::vector<const gert::Shape*>& shapes) {
  std::string text;
  for (const gert::Shape* shape : shapes) text += (text.empty() ? "" : ", ") + ToString(*shape);
  return "[" + text + "]";
}

}  // namespace Ops::Base

namespace ge {

int GetSizeByDataType(DataType dtype) {
#define OPSIEVE_BITS(name, code, bits, ...) {DT_##name, bits},
  static constexpr std::pair<DataType, int> kBits[] = {OPSIEVE_ASCENDC_DTYPES(OPSIEVE_BITS)};
  for (const auto& [each, bits] : kBits) {
    if (each == dtype && bits > 0) return bits % 8 == 0 ? bits / 8 : kDataTypeSizeBitOffset + bits;
  }
  return -1;
}

int64_t GetSizeInBytes(int64_t count, DataType dtype) {
  const int size = GetSizeByDataType(dtype);
  if (size < 0 || count < 0) return -1;
  return size > kDataTypeSizeBitOffset ? (count * (size - kDataTypeSizeBitOffset) + 7) / 8
                                       : count * size;
}

std::string TypeUtils::DataTypeToSerialString(DataType dtype) {
#define OPSIEVE_DTYPE_NAME(name, code, ...) \
  case (code): return "DT_" #name;
  switch (dtype) { OPSIEVE_ASCENDC_DTYPES(OPSIEVE_DTYPE_NAME) }
  return "UNDEFINED";
}

const char* GetFormatName(Format format) {
#define OPSIEVE_FORMAT_NAME(name, code) \
  case (code): return #name;
  switch (format) { OPSIEVE_ASCENDC_FORMATS(OPSIEVE_FORMAT_NAME) }
  return "RESERVED";
}

}  // namespace ge

const void* gert::Tensor::GetAddr() const {
  if (data != nullptr || GetShapeSize() == 0) return data;
  state().obstacle = abi_::Tiling::Status::needs_values;
  throw std::runtime_error("the call has no values");
}

gert::OpImplRegisterV2::OpImplRegisterV2(const char* type) : functions_(&state().functions[type]) {}

void fe::PlatFormInfos::GetLocalMemSize(const LocalMemType& type, uint64_t& bytes) const {
  const uint64_t kib = 1024;
  const uint64_t l0c = chip.architecture == 3510 ? 256 * kib : 128 * kib;
  // In the order of LocalMemType.
  const uint64_t sizes[] = {
      64 * kib,         64 * kib, l0c, 512 * kib, (192 * kib) << 10, chip.unified_buffer_bytes,
      (64 * kib) << 20, 2 * kib,  kib, 0};
  bytes = sizes[static_cast<int>(type)];
}

bool fe::PlatFormInfos::GetPlatformRes(const std::string&, const std::string& key,
                                       std::string& value) const {
  if (key == "Short_SoC_version") {
    value = chip.architecture == 3510 ? "Ascend950" : "Ascend910B";
  } else if (key == "NpuArch") {
    value = std::to_string(chip.architecture);
  } else if (key == "vector_core_cnt" || key == "ai_core_cnt" || key == "cube_core_cnt") {
    value = std::to_string(GetCoreNumByType(key[0] == 'v' ? "VectorCore" : "AiCore"));
  } else {
    return false;
  }
  return true;
}

platform_ascendc::PlatformAscendC* platform_ascendc::PlatformAscendCManager::GetInstance(
    const char*) {
  static PlatformAscendC platform(&state().platform);
  return &platform;
}

namespace ops {

OpParamDef& OpParamDef::DataType(const std::vector<ge::DataType>& list) {
  dtypes.assign(list.begin(), list.end());
  return *this;
}

OpAttrDef& OpAttrDef::Int(int64_t value) {
  integer = value;
  return of(Type::integer);
}
OpAttrDef& OpAttrDef::Float(float value) {
  real = value;
  return of(Type::real);
}
OpAttrDef& OpAttrDef::Bool(bool value) { return Int(value ? 1 : 0).of(Type::boolean); }
OpAttrDef& OpAttrDef::String(const char* value) {
  text = value;
  return of(Type::text);
}
OpAttrDef& OpAttrDef::ListInt(const std::vector<int64_t>& value) {
  list.assign<int64_t>(value);
  return of(Type::integers);
}
OpAttrDef& OpAttrDef::ListFloat(const std::vector<float>& value) {
  list.assign<float>(value);
  return of(Type::reals);
}
OpAttrDef& OpAttrDef::ListBool(const std::vector<bool>& value) {
  list.assign<bool>(value);
  return of(Type::booleans);
}
OpAttrDef& OpAttrDef::ListListInt(const std::vector<std::vector<int64_t>>& value) {
  for (const std::vector<int64_t>& each : value) lists.lists.emplace_back().assign<int64_t>(each);
  return of(Type::lists_of_integers);
}

const void* OpAttrDef::value() const {
  if (type == Type::integer || type == Type::boolean) return &integer;
  if (type == Type::real) return &real;
  if (type == Type::text) return text.c_str();
  return type == Type::lists_of_integers ? static_cast<const void*>(&lists) : &list;
}

Parameters::Parameters() = default;
Parameters::Parameters(const Parameters&) = default;
Parameters& Parameters::operator=(const Parameters&) = default;
Parameters::~Parameters() = default;
OpParamDef& Parameters::Input(const char* name) { return named(inputs, name); }
OpParamDef& Parameters::Output(const char* name) { return named(outputs, name); }

OpAICoreConfig& OpAICoreConfig::ExtendCfgInfo(const char* key, const char* value) {
  if (std::strcmp(key, "opFile.value") == 0) kernel_file = value;
  if (std::strcmp(key, "opInterface.value") == 0) kernel_function = value;
  return *this;
}

void OpAICoreDef::AddConfig(const char* soc, const OpAICoreConfig& config) {
  configs[soc] = config;
}

OpDef::OpDef(const char* type) { core_.type = type; }
OpDef::~OpDef() = default;
OpAttrDef& OpDef::Attr(const char* name) { return named(attributes_, name); }

bool register_definition(OpDef* (*make)()) {
  state().definitions.push_back(make);
  return true;
}

bool register_config(const char* type, const char* soc, OpAICoreConfig (*make)()) {
  state().configs.push_back({type, soc, make});
  return true;
}

}  // namespace ops

namespace optiling {

TilingDef::TilingDef(const char* name) : name_(name) { fields_.reserve(32); }
TilingDef::TilingDef(const TilingDef&) = default;
TilingDef& TilingDef::operator=(const TilingDef&) = default;
TilingDef::~TilingDef() = default;

size_t TilingDef::opsieve_add(const char* type, const char* name, size_t count, size_t item_bytes,
                              const void* member) {
  const size_t offset = (end_ + item_bytes - 1) / item_bytes * item_bytes;
  const size_t bytes = item_bytes * std::max<size_t>(count, 1);
  fields_.push_back({{type, name, count, offset, bytes},
                     static_cast<const char*>(member) - reinterpret_cast<const char*>(this),
                     false});
  end_ = offset + bytes;
  return offset;
}

size_t TilingDef::opsieve_add(const char* name, const TilingDef& member) {
  const size_t offset = opsieve_add(member.name_, name, 0, 8, &member);
  fields_.back().is_struct = true;
  fields_.back().layout.bytes = member.GetDataSize();
  end_ = offset + member.GetDataSize();
  return offset;
}

const TilingDef& TilingDef::opsieve_nested(const Field& field) const {
  return *reinterpret_cast<const TilingDef*>(reinterpret_cast<const char*>(this) + field.member);
}

void TilingDef::SaveToBuffer(void* buffer, size_t capacity) const {
  if (capacity < GetDataSize()) return opsieve_log::error("the buffer is too small for %s", name_);
  for (const Field& field : fields_) {
    const size_t offset = field.layout.offset;
    char* to = static_cast<char*>(buffer) + offset;
    const char* member = reinterpret_cast<const char*>(this) + field.member;
    if (field.is_struct) {
      opsieve_nested(field).SaveToBuffer(to, field.layout.bytes);
    } else {
      std::memmove(to, opsieve_place(member, offset), field.layout.bytes);
    }
  }
}

void TilingDef::SetDataPtr(void* buffer) {
  buffer_ = static_cast<char*>(buffer);
  for (const Field& field : fields_) {
    if (field.is_struct)
      const_cast<TilingDef&>(opsieve_nested(field)).SetDataPtr(buffer_ + field.layout.offset);
  }
}

bool register_tiling_data(const char* type, TilingDef* (*make)()) {
  state().tiling_data[type] = make;
  return true;
}

}  // namespace optiling

errno_t memset_s(void* to, size_t capacity, int value, size_t count) {
  if (to == nullptr || count > capacity) return ERANGE;
  std::memset(to, value, count);
  return EOK;
}

errno_t memcpy_s(void* to, size_t capacity, const void* from, size_t count) {
  if (to == nullptr || from == nullptr || count > capacity) return ERANGE;
  std::memcpy(to, from, count);
  return EOK;
}

errno_t strcpy_s(char* to, size_t capacity, const char* from) {
  return memcpy_s(to, capacity, from, std::strlen(from) + 1);
}

errno_t strcat_s(char* to, size_t capacity, const char* from) {
  return strcpy_s(to + std::strlen(to), capacity - std::strlen(to), from);
}
