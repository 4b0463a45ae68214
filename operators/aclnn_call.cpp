#include "operators/aclnn_call.h"

#include <fmt/format.h>

#include "core/util/lists.h"

namespace opsieve::operators {
namespace {

using Use = Operand::Use;

// An input's tensor is moved out of the call.
Operand operand_for(const Parameter& parameter, Call& call) {
  const std::string& name = parameter.name;
  const OutputSpec* spec = call.outputs.find(name);
  if (Tensor* input = call.inputs.find(name))
    return {name, std::move(*input), spec != nullptr && spec->in_place ? Use::in_place : Use::read};
  if (spec != nullptr)
    return {name, spec->buffer ? *spec->buffer : Tensor::empty(spec->dtype, spec->shape),
            Use::written};
  if (const std::optional<int64_t> count = parameter.stub_elements)
    return {name, Tensor{DType::f32, {*count}, {1}, 0, nullptr, 4 * *count}, Use::ignored};
  return {name};
}

AclnnArgument argument_for(const Parameter& parameter, Call& call) {
  const Value* value = call.attributes.find(parameter.name);
  if (value == nullptr || call.inputs.contains(parameter.name)) return operand_for(parameter, call);
  const auto* number = std::get_if<int64_t>(value);
  if (parameter.is_dtype) {
    // A code that names no dtype is passed on as it is.
    const std::optional<DType> dtype = call.dtype_attribute(parameter.name);
    return dtype ? static_cast<int64_t>(acl_type_of(*dtype)) : number != nullptr ? *number : -1;
  }
  if (const auto* text = std::get_if<std::string>(value)) {
    if (parameter.codes.empty()) return *text;
    // A text that has no code gets the number before the first code.
    const int64_t* code = parameter.codes.find(*text);
    return code != nullptr ? *code : parameter.codes.begin()->second - 1;
  }
  if (const auto* truth = std::get_if<bool>(value)) return *truth;
  if (const auto* real = std::get_if<double>(value)) return *real;
  if (number != nullptr) return *number;
  return Operand{parameter.name};  // an absent tensor that an attribute can stand for
}

// Pairs of int4 must lie side by side along the last axis, which ACL counts in single ones.
bool has_description(const Tensor& tensor) {
  return tensor.dtype != DType::int4x2 || tensor.rank() == 0 || tensor.count() == 0 ||
         tensor.size(-1) == 1 || tensor.strides.back() == 1;
}

acl::Format format_for(size_t rank) {
  using enum acl::Format;
  return rank == 3 ? ncl : rank == 4 ? nchw : rank == 5 ? ncdhw : nd;
}

}  // namespace

std::variant<std::vector<AclnnArgument>, Inexpressible> encode_for_aclnn(Call call,
                                                                         const Function& function,
                                                                         std::string_view name,
                                                                         const Dialect& dialect) {
  if (function.before_call != nullptr) {
    if (const Obstacle obstacle = function.before_call(call, dialect)) return *obstacle;
  }
  const auto age_of = [&](std::string_view each) {
    return std::ranges::find(function.names, each);
  };
  std::vector<AclnnArgument> arguments;
  arguments.reserve(function.parameters.size());
  for (const Parameter& parameter : function.parameters) {
    if (age_of(name) > age_of(parameter.since)) {
      const Value& only = parameter.default_value.value();
      if (call.attributes.at(parameter.name) == only) continue;
      return Inexpressible{
          fmt::format("{} has no {} but {}", name, parameter.name, format_value(only))};
    }
    const AclnnArgument& argument = arguments.emplace_back(argument_for(parameter, call));
    const auto* text = std::get_if<std::string>(&argument);
    if (text != nullptr && contains(*text, '\0'))
      return Inexpressible{"a C string cannot hold this " + parameter.name};
    const auto* operand = std::get_if<Operand>(&argument);
    if (operand != nullptr && operand->tensor && !has_description(*operand->tensor))
      return Inexpressible{"aclnn cannot describe int4 pairs that are strided along the last axis"};
  }
  return arguments;
}

TensorDescription describe(const Tensor& tensor, StorageShape storage_shape) {
  TensorDescription described{tensor.shape, tensor.strides, tensor.offset};
  int64_t stored = tensor.storage_bytes / size_of(tensor.dtype);
  if (tensor.dtype == DType::int4x2) {
    Shape strides = leading(tensor.strides);
    for (int64_t& stride : strides) stride *= 2;
    // It is not known whether ACL counts an offset in bytes or in int4, so none is given.
    described = {
        .shape = leading(tensor.shape) + Shape{tensor.rank() > 0 ? 2 * tensor.size(-1) : 2},
        .strides = strides + Shape{1},
        .skipped_bytes = tensor.offset};
    stored = 2 * (stored - tensor.offset);
  }
  const bool is_shaped = storage_shape == StorageShape::shaped && tensor.is_dense() &&
                         stored == element_count(described.shape);
  described.format = is_shaped ? acl::Format::nd : format_for(described.shape.size());
  described.storage_shape = is_shaped ? described.shape : Shape{stored};
  return described;
}

}  // namespace opsieve::operators
