#include "adapters/ascendc/device/binding.h"

#include <algorithm>

#include "adapters/ascendc/compile/project.h"
#include "core/util/error.h"
#include "core/util/json.h"
#include "core/util/lists.h"
#include "operators/aclnn_binding.h"
#include "operators/built_in.h"

namespace opsieve::ascendc {
namespace {

using operators::Operand;
using operators::Parameter;
using Names = std::vector<std::string>;

struct OwnParameters {
  std::vector<Parameter> inputs;
  std::vector<Parameter> outputs;
  std::vector<Parameter> attributes;
};

// Null if the operator is not built in.
const operators::Description* description_of(const std::string& op) {
  const auto& all = operators::built_in();
  const auto found = std::ranges::find(all, op, [](const auto& each) { return each.schema.name; });
  return found != all.end() ? &*found : nullptr;
}

OwnParameters parameters_of(const operators::Function& function, const Schema& schema) {
  OwnParameters own;
  for (Parameter each : function.parameters) {
    each.since.clear();
    const TensorArgument* tensor = schema.tensor(each.name);
    const AttributeArgument* attribute = schema.attribute(each.name);
    if (tensor == nullptr && attribute != nullptr) each.default_value = attribute->default_value;
    if (tensor != nullptr) each.c_types = {"aclTensor*"};
    (each.is_output      ? own.outputs
     : tensor != nullptr ? own.inputs
                         : own.attributes)
        .push_back(each);
    if (tensor != nullptr && tensor->role == TensorArgument::Role::in_place)
      own.outputs.push_back(each);
  }
  return own;
}

// op.aclnn says which texts are passed as numbers.
OwnParameters parameters_of(const Field& signature, const std::string& aclnn_bindings) {
  const Names attributes = signature.at("attributes").texts();
  const Names dtypes = signature.at("dtype_attributes").texts();
  const std::vector<operators::Function> bindings = operators::read_aclnn_bindings(aclnn_bindings);
  OwnParameters own;
  for (const std::string& name : signature.at("arguments").texts()) {
    Parameter parameter{.name = name, .is_dtype = contains(dtypes, name)};
    for (const operators::Function& binding : bindings) {
      for (const Parameter& each : binding.parameters) {
        if (each.name == name && !each.codes.empty()) parameter.codes = each.codes;
      }
    }
    (contains(attributes, name) ? own.attributes : own.inputs).push_back(parameter);
  }
  for (const std::string& name : signature.at("results").texts()) own.outputs.push_back({name});
  return own;
}

template <class Definitions>
Names names_in(const Definitions& list) {
  return transformed(list, [](const auto& each) { return std::string(each.name); });
}

bool goes_by(const Parameter& parameter, const std::string& name) {
  return contains(transformed(Names{parameter.name} + parameter.aliases, plain_name),
                  plain_name(name));
}

template <class T, class... Types>
constexpr bool kIsOneOf = (std::is_same_v<T, Types> || ...);

Value value_of(const operators::AclnnArgument& argument) {
  return std::visit(
      []<class Given>(const Given& given) -> Value {
        if constexpr (kIsOneOf<Given, bool, int64_t, double, std::string, Integers>) return given;
        return {};
      },
      argument);
}

bool fits(const Value& value, const abi::AttributeDefinition& attribute) {
  using enum abi::AttributeType;
  const abi::AttributeType type = attribute.type;
  if (is_none(value)) return attribute.has_default;
  if (std::holds_alternative<std::string>(value)) return type == text;
  if (std::holds_alternative<double>(value)) return type == real;
  if (std::holds_alternative<Integers>(value)) return is_one_of(type, {integers, reals, booleans});
  return is_one_of(type, {integer, boolean, real, integers});
}

// The tensor's dtype in that row of the OpDef's table, as far as the call leaves it open.
int32_t dtype_in_row(const abi::TensorDefinition& tensor, size_t row,
                     std::optional<int32_t> given) {
  if (tensor.dtypes.size() == 0) return given.value_or(0);
  if (!tensor.goes_with_every_row) return tensor.dtypes[std::min(row, tensor.dtypes.size() - 1)];
  return given && contains(tensor.dtypes, *given) ? *given : tensor.dtypes[0];
}

}  // namespace

const abi::TensorDefinition& tensor_at(const abi::OperatorDefinition& definition, size_t place) {
  const size_t inputs = definition.inputs.size();
  return place < inputs ? definition.inputs[place] : definition.outputs[place - inputs];
}

Binding::Binding(const abi::OperatorDefinition& definition, const std::string& op,
                 const std::string& signature, const std::string& aclnn_bindings)
    : definition_(definition) {
  OwnParameters own;
  if (signature.empty()) {
    const operators::Function* function = function_of(op, operators::Interface::cann);
    own = parameters_of(*function, description_of(op)->schema);
    function_.before_call = function->before_call;
  } else {
    own = parameters_of(Field::parse(signature), aclnn_bindings);
  }
  const Names inputs = names_in(definition.inputs);
  const Names outputs = names_in(definition.outputs);
  pair(own.inputs, inputs, 0);
  // An output with the name of an input is that input, whatever the operator calls it.
  for (size_t i = 0; i < places_.size(); ++i) {
    const auto output =
        std::ranges::find(own.outputs, function_.parameters[i].name, &Parameter::name);
    if (output != own.outputs.end()) output->aliases.push_back(inputs[places_[i]]);
  }
  pair(own.outputs, outputs, inputs.size());
  for (size_t i = 0; i < places_.size(); ++i)
    function_.parameters[i].c_types = {tensor_at(definition, places_[i]).is_list ? "aclTensorList*"
                                                                                 : "aclTensor*"};
  pair(own.attributes, names_in(definition.attributes), inputs.size() + outputs.size());
  check_nothing_is_missing(op);
  for (const Parameter& each : unpaired_) {
    if (each.default_value || !contains(names_in(own.attributes), each.name)) continue;
    throw InputError("{} has the attribute {}, and the OpDef {} has none for it: it has {}", op,
                     each.name, definition.type,
                     definition.attributes.size() == 0
                         ? "no attributes"
                         : join(names_in(definition.attributes), ", "));
  }
}

void Binding::pair(Parameters ours, const Names& theirs, size_t first_place) {
  std::vector<std::optional<size_t>> partners(ours.size());
  for (size_t i = 0; i < ours.size(); ++i) {
    for (size_t j = 0; j < theirs.size() && !partners[i]; ++j) {
      if (goes_by(ours[i], theirs[j]) && !contains(partners, j)) partners[i] = j;
    }
  }
  for (size_t i = 0; i < ours.size(); ++i) {
    if (!partners[i] && i < theirs.size() && !contains(partners, i)) {
      partners[i] = i;
      pairs_by_order_.push_back(fmt::format("{} is {}", theirs[i], ours[i].name));
    }
    if (partners[i]) places_.push_back(first_place + *partners[i]);
    (partners[i] ? function_.parameters : unpaired_).push_back(std::move(ours[i]));
  }
}

void Binding::check_nothing_is_missing(const std::string& op) const {
  const size_t tensors = definition_.inputs.size() + definition_.outputs.size();
  for (size_t place = 0; place < tensors + definition_.attributes.size(); ++place) {
    if (contains(places_, place)) continue;
    const bool is_tensor = place < tensors;
    if (is_tensor ? tensor_at(definition_, place).is_optional
                  : definition_.attributes[place - tensors].has_default)
      continue;
    throw InputError(
        "the OpDef {} needs the {} {}, and {} has none for it. An operator file can declare it",
        definition_.type,
        !is_tensor                          ? "attribute"
        : place < definition_.inputs.size() ? "input"
                                            : "output",
        is_tensor ? tensor_at(definition_, place).name
                  : definition_.attributes[place - tensors].name,
        op);
  }
}

std::variant<Arguments, Outcome> Binding::arguments_for(const Call& call) const {
  for (const Parameter& each : unpaired_) {
    const Value* value = call.attributes.find(each.name);
    if (call.inputs.contains(each.name) || call.outputs.contains(each.name) ||
        (value != nullptr && each.default_value && *value != *each.default_value))
      return Outcome::lack(fmt::format("the OpDef has nothing for {}", each.name));
  }
  auto encoded = encode_for_aclnn(call, function_, "", operators::kNewerDialect);
  if (const auto* obstacle = std::get_if<operators::Inexpressible>(&encoded))
    return Outcome::inexpressible(obstacle->reason);
  Arguments arguments;
  arguments.tensors.resize(definition_.inputs.size() + definition_.outputs.size());
  arguments.attributes.resize(definition_.attributes.size());
  for (size_t i = 0; i < places_.size(); ++i) {
    operators::AclnnArgument& given = std::get<0>(encoded)[i];
    if (places_[i] >= arguments.tensors.size()) {
      const size_t index = places_[i] - arguments.tensors.size();
      const Value& value = arguments.attributes[index] = value_of(given);
      if (fits(value, definition_.attributes[index])) continue;
      return Outcome::lack(fmt::format("{} is {}, which does not fit the OpDef's {}",
                                       function_.parameters[i].name, format_value(value),
                                       definition_.attributes[index].name));
    }
    std::vector<Operand>& operands = arguments.tensors[places_[i]];
    if (auto* list = std::get_if<std::vector<Operand>>(&given)) {
      operands = std::move(*list);
    } else if (auto& operand = std::get<Operand>(given); operand.tensor) {
      operands.push_back(std::move(operand));
    }
    if (std::ranges::any_of(operands, &Operand::is_nz))
      return Outcome::lack("the model has no NZ format");
  }
  for (size_t place = 0; place < arguments.tensors.size(); ++place) {
    const abi::TensorDefinition& tensor = tensor_at(definition_, place);
    if (arguments.tensors[place].empty() && !tensor.is_optional && !tensor.is_list)
      return Outcome::refusal(fmt::format("the OpDef requires {}", tensor.name));
  }
  return arguments;
}

bool is_named_after(const abi::OperatorDefinition& definition, const std::string& op) {
  Names names = {op};
  if (const operators::Description* description = description_of(op))
    names = names + description->schema.aliases;
  std::string type = plain_name(definition.type);
  // As the vendor's samples end their names.
  if (type.ends_with("custom") && !plain_name(op).ends_with("custom")) type.resize(type.size() - 6);
  names = transformed(names, plain_name);
  return contains(names, type) || contains(names, "aclnn" + type);
}

std::optional<std::vector<int32_t>> listed_dtypes(const abi::OperatorDefinition& definition,
                                                  const Arguments& arguments) {
  std::vector<std::optional<int32_t>> given(arguments.tensors.size());
  size_t rows = 1;
  for (size_t place = 0; place < given.size(); ++place) {
    if (const auto& operands = arguments.tensors[place]; !operands.empty())
      given[place] = static_cast<int32_t>(operators::acl_type_of(operands.front().tensor->dtype));
    rows = std::max(rows, tensor_at(definition, place).dtypes.size());
  }
  for (size_t row = 0; row < rows; ++row) {
    std::vector<int32_t> dtypes;
    for (size_t place = 0; place < given.size(); ++place) {
      const abi::TensorDefinition& tensor = tensor_at(definition, place);
      int32_t dtype = dtype_in_row(tensor, row, given[place]);
      for (size_t input = 0; input < std::min(place, definition.inputs.size()); ++input) {
        if (std::string_view(tensor.follows) == definition.inputs[input].name)
          dtype = dtypes[input];
      }
      // aclnn does not ask for the dtype of a tensor that it passes only to fill a place.
      const bool is_stub =
          given[place] && arguments.tensors[place].front().use == Operand::Use::ignored;
      if (!is_stub && dtype != given[place].value_or(dtype)) break;
      dtypes.push_back(dtype);
    }
    if (dtypes.size() == given.size()) return dtypes;
  }
  return std::nullopt;
}

}  // namespace opsieve::ascendc
