#include "operators/aclnn_call.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "core/util/error.h"
#include "core/util/lists.h"

namespace opsieve::operators {
namespace {

using Source = Parameter::Source;
using Use = Operand::Use;

Tensor causal_mask(int64_t size) {
  Tensor mask = Tensor::empty(DType::boolean, {size, size});
  for (int64_t row = 0; row < size; ++row) {
    std::byte* first = mask.data() + row * size;
    std::fill(std::fill_n(first, row + 1, std::byte{0}), first + size, std::byte{1});
  }
  return mask;
}

Operand operand_for(const Parameter& parameter, const Call& call) {
  const std::string& name = parameter.name;
  // The only constant tensor is aclnn.causal_mask, whose value is its size.
  if (parameter.source == Source::constant)
    return {name, causal_mask(std::get<int64_t>(parameter.default_value.value())), Use::read};
  const OutputSpec* spec = call.outputs.find(name);
  if (const Tensor* input = call.inputs.find(name))
    return {name, *input, spec != nullptr && spec->in_place ? Use::in_place : Use::read};
  if (spec != nullptr)
    return {name, spec->buffer ? *spec->buffer : Tensor::empty(spec->dtype, spec->shape),
            Use::written};
  if (const std::optional<int64_t> count = parameter.stub_elements)
    return {name, Tensor{DType::f32, {*count}, {1}, 0, nullptr, 4 * *count}, Use::ignored};
  return {name};
}

// With just the memory from its first element to its last.
Tensor on_its_own(Tensor view) {
  int64_t elements = view.count() > 0 ? 1 : 0;
  for (int axis = 0; axis < view.rank() && elements > 0; ++axis)
    elements += (view.size(axis) - 1) * view.strides[axis];
  view.storage = {view.storage, view.data()};
  view.storage_bytes = elements * size_of(view.dtype);
  view.offset = 0;
  return view;
}

// None if the call lacks the tensor, and one unless it is a list.
std::vector<Operand> operands_for(const Parameter& parameter, const Call& call) {
  Operand given = operand_for(parameter, call);
  if (!given.tensor) return {};
  const Passing* passing = call.passing.find(parameter.name);
  if (passing == nullptr || !(passing->is_list || passing->is_nz)) return {std::move(given)};
  return transformed(members_of(*given.tensor, *passing), [&](const Tensor& part) {
    const bool is_nz = passing->is_nz && part.rank() >= 2;
    const Tensor placed = is_nz ? to_nz(part) : on_its_own(part);
    return Operand{given.name, placed, given.use, given.tensor, part, is_nz};
  });
}

// Null if the call lacks the tensor.
const Shape* shape_in(const Call& call, const std::string& name) {
  if (const Tensor* input = call.inputs.find(name)) return &input->shape;
  const OutputSpec* output = call.outputs.find(name);
  return output != nullptr ? &output->shape : nullptr;
}

// With a dtype or a coded text as its number. Throws InputError.
Value value_for(const Parameter& parameter, const Call& call) {
  if (parameter.source == Source::size) {
    const Shape* shape = shape_in(call, parameter.name);
    const Value given = value_for(parameter.members.front(), call);
    const auto* axis = std::get_if<int64_t>(&given);
    if (shape == nullptr || axis == nullptr) return {};
    if (*axis < -std::ssize(*shape) || *axis >= std::ssize(*shape))
      throw InputError("{} has no axis {}", parameter.name, *axis);
    return (*shape)[*axis < 0 ? *axis + std::ssize(*shape) : *axis];
  }
  const Value& value = parameter.source == Source::constant ? parameter.default_value.value()
                                                            : call.attributes.at(parameter.name);
  const auto* text = std::get_if<std::string>(&value);
  if (parameter.is_dtype) {
    // A code that names no dtype is passed on as it is.
    if (std::holds_alternative<int64_t>(value)) return value;
    const std::optional<DType> dtype = text != nullptr ? parse_dtype(*text) : std::nullopt;
    return dtype ? static_cast<int64_t>(acl_type_of(*dtype)) : int64_t{-1};
  }
  if (text == nullptr || parameter.codes.empty()) return value;
  // A text that has no code gets the number before the first code.
  const int64_t* code = parameter.codes.find(*text);
  return code != nullptr ? *code : parameter.codes.begin()->second - 1;
}

template <class Number>
Number as_number(const Value& value) {
  if (const auto* truth = std::get_if<bool>(&value)) return static_cast<Number>(*truth);
  if (const auto* whole = std::get_if<int64_t>(&value)) return static_cast<Number>(*whole);
  return static_cast<Number>(std::get<double>(value));
}

template <class Integer>
Integer as_integer(const Parameter& parameter, const Value& value, std::string_view type) {
  const auto number = as_number<int64_t>(value);
  if (!std::in_range<Integer>(number))
    throw InputError("{} is {}, which does not fit {}", parameter.name, number, type);
  return static_cast<Integer>(number);
}

AclnnArgument integer_for(const Parameter& parameter, const Value& value, std::string_view type) {
  if (type == "int64_t") return as_integer<int64_t>(parameter, value, type);
  if (type == "int16_t") return as_integer<int16_t>(parameter, value, type);
  if (type == "int8_t") return as_integer<int8_t>(parameter, value, type);
  if (type == "uint64_t") return as_integer<uint64_t>(parameter, value, type);
  if (type == "uint32_t") return as_integer<uint32_t>(parameter, value, type);
  if (type == "uint16_t") return as_integer<uint16_t>(parameter, value, type);
  if (type == "uint8_t") return as_integer<uint8_t>(parameter, value, type);
  // An aclDataType is one too.
  return as_integer<int32_t>(parameter, value, type);
}

// By default as torch_npu passes a Python number.
Scalar scalar_for(const Parameter& parameter, const Value& value) {
  const DType dtype =
      parameter.scalar_dtype.value_or(std::holds_alternative<double>(value) ? DType::f64
                                      : std::holds_alternative<bool>(value) ? DType::boolean
                                                                            : DType::int64);
  if (dtype == DType::f64) return {dtype, std::bit_cast<uint64_t>(as_number<double>(value))};
  if (dtype == DType::f32) return {dtype, std::bit_cast<uint32_t>(as_number<float>(value))};
  const int64_t whole = dtype == DType::int32 ? as_integer<int32_t>(parameter, value, "int32_t")
                                              : as_number<int64_t>(value);
  return {dtype, static_cast<uint64_t>(whole)};
}

// It is null if what it is made of is absent.
template <class Number>
AclnnArgument array_for(const Parameter& parameter, const Call& call) {
  std::vector<Number> numbers;
  if (parameter.source == Source::list) {
    for (const Parameter& member : parameter.members) {
      if (const Value value = value_for(member, call); !is_none(value))
        numbers.push_back(as_number<Number>(value));
    }
    if (numbers.empty() && !parameter.members.empty()) return Operand{parameter.name};
  } else if (const auto* list = std::get_if<Integers>(call.attributes.find(parameter.name))) {
    for (const int64_t number : *list) numbers.push_back(static_cast<Number>(number));
  } else if (const Shape* shape = shape_in(call, parameter.name); shape == nullptr) {
    return Operand{parameter.name};
  } else if (parameter.source == Source::shape) {
    for (const int64_t size : *shape) numbers.push_back(static_cast<Number>(size));
  } else {
    for (const double value : call.input(parameter.name).values()) {
      // A double holds no larger whole number exactly.
      if (std::is_integral_v<Number> && !(value > -0x1p53 && value < 0x1p53))
        throw InputError("{} holds a number beyond 2^53: give it values=", parameter.name);
      numbers.push_back(static_cast<Number>(value));
    }
  }
  return numbers;
}

AclnnArgument scalar_list_for(const Parameter& parameter, const Call& call) {
  std::vector<Scalar> given;
  for (const Parameter& member : parameter.members) {
    if (const Value value = value_for(member, call); !is_none(value))
      given.push_back(scalar_for(member, value));
  }
  if (given.empty() && !parameter.members.empty()) return Operand{parameter.name};
  return given;
}

AclnnArgument tensor_list_for(const Parameter& parameter, const Call& call) {
  std::vector<Operand> given;
  for (const Parameter& member : parameter.members) given = given + operands_for(member, call);
  if (parameter.source == Source::named) given = operands_for(parameter, call);
  if (given.empty() && (parameter.source == Source::named || !parameter.members.empty()))
    return Operand{parameter.name};
  return given;
}

// In f32 with the normalised axes kept as 1, as aclnnRmsNorm gives it.
Operand rstd_for(const Parameter& parameter, const Call& call) {
  const Tensor* x = call.inputs.find(parameter.members[0].name);
  const Tensor* gamma = call.inputs.find(parameter.members[1].name);
  const Value epsilon = value_for(parameter.members[2], call);
  if (x == nullptr || gamma == nullptr || gamma->rank() > x->rank() || is_none(epsilon))
    throw InputError("this call has no rstd");
  const Shape shape = leading(x->shape, gamma->rank()) + Shape(gamma->rank(), 1);
  std::vector<double> factors(element_count(shape));
  std::vector<double> row(factors.empty() ? 0 : x->count() / factors.size());
  for (int64_t i = 0; i < std::ssize(factors); ++i) {
    x->read(i * std::ssize(row), row);
    double squares = 0;
    for (const double value : row) squares += value * value;
    factors[i] =
        1 / std::sqrt(squares / static_cast<double>(row.size()) + as_number<double>(epsilon));
  }
  return {parameter.name, Tensor::of(DType::f32, shape, factors), Use::read};
}

// A built-in operator's parameter has the C type that goes with its value.
std::string_view c_type_of(const Parameter& parameter, const Call& call) {
  if (!parameter.c_types.empty()) return parameter.c_types.front();
  // An attribute may stand for a tensor, and None for one that is absent.
  if (!call.attributes.contains(parameter.name) || call.inputs.contains(parameter.name))
    return "aclTensor*";
  constexpr std::string_view kByIndex[] = {"aclTensor*", "bool",  "int64_t",
                                           "double",     "char*", "aclIntArray*"};
  return kByIndex[value_for(parameter, call).index()];
}

// Throws InputError.
AclnnArgument argument_for(const Parameter& parameter, const Call& call) {
  if (parameter.source == Source::constant && is_none(parameter.default_value.value()))
    return Operand{parameter.name};
  if (parameter.source == Source::rstd) return rstd_for(parameter, call);
  const std::string_view type = c_type_of(parameter, call);
  if (type == "aclTensor*") {
    const std::vector<Operand> given = operands_for(parameter, call);
    return given.empty() ? Operand{parameter.name} : given.front();
  }
  if (type == "aclTensorList*") return tensor_list_for(parameter, call);
  if (type == "aclScalarList*") return scalar_list_for(parameter, call);
  if (type == "aclIntArray*") return array_for<int64_t>(parameter, call);
  if (type == "aclFloatArray*") return array_for<float>(parameter, call);
  if (type == "aclBoolArray*") return array_for<uint8_t>(parameter, call);
  const Value value = value_for(parameter, call);
  if (is_none(value)) {
    if (type.ends_with('*')) return Operand{parameter.name};
    throw InputError("{} is None, which does not fit {}", parameter.name, type);
  }
  if (type == "aclScalar*") return scalar_for(parameter, value);
  if (type == "double") return as_number<double>(value);
  if (type == "float") return as_number<float>(value);
  if (type == "bool") return as_number<bool>(value);
  if (type != "char*") return integer_for(parameter, value, type);
  const auto& text = std::get<std::string>(value);
  if (contains(text, '\0')) throw InputError("a C string cannot hold this {}", parameter.name);
  return text;
}

// Pairs of 4 bits must lie side by side along the last axis, which ACL counts in single ones.
bool has_description(const Tensor& tensor) {
  return !is_pair(tensor.dtype) || tensor.rank() == 0 || tensor.count() == 0 ||
         tensor.size(-1) == 1 || tensor.strides.back() == 1;
}

acl::Format format_for(size_t rank) {
  using enum acl::Format;
  return rank == 3 ? ncl : rank == 4 ? nchw : rank == 5 ? ncdhw : nd;
}

}  // namespace

std::variant<std::vector<AclnnArgument>, Inexpressible> encode_for_aclnn(const Call& given,
                                                                         const Function& function,
                                                                         std::string_view name,
                                                                         const Dialect& dialect) {
  std::optional<Call> restated;
  if (function.before_call != nullptr) {
    if (const Obstacle obstacle = function.before_call(restated.emplace(given), dialect))
      return *obstacle;
  }
  const Call& call = restated ? *restated : given;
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
    try {
      arguments.push_back(argument_for(parameter, call));
    } catch (const InputError& error) {
      return Inexpressible{error.what()};
    }
  }
  for (const Operand* operand : operands_in(arguments)) {
    if (!has_description(*operand->tensor))
      return Inexpressible{
          "aclnn cannot describe 4-bit pairs that are strided along the last axis"};
  }
  return arguments;
}

std::vector<const Operand*> operands_in(const std::vector<AclnnArgument>& arguments) {
  std::vector<const Operand*> operands;
  operands.reserve(arguments.size());
  for (const AclnnArgument& argument : arguments) {
    const auto* operand = std::get_if<Operand>(&argument);
    if (operand != nullptr && operand->tensor) operands.push_back(operand);
    if (const auto* list = std::get_if<std::vector<Operand>>(&argument)) {
      for (const Operand& member : *list) operands.push_back(&member);
    }
  }
  return operands;
}

TensorDescription describe(const Operand& operand, StorageShape storage_shape) {
  const Tensor& tensor = operand.tensor.value();
  if (operand.is_nz) {
    TensorDescription nz{.shape = operand.part.shape,
                         .format = acl::Format::fractal_nz,
                         .storage_shape = tensor.shape};
    for (Shape* shape : {&nz.shape, &nz.storage_shape})
      shape->back() *= is_pair(tensor.dtype) ? 2 : 1;
    nz.strides = dense_strides(nz.shape);
    return nz;
  }
  TensorDescription described{tensor.shape, tensor.strides, tensor.offset};
  int64_t stored = tensor.storage_bytes / size_of(tensor.dtype);
  if (is_pair(tensor.dtype)) {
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
