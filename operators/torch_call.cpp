#include "operators/torch_call.h"

#include <fmt/format.h>

#include <cmath>
#include <optional>

#include "core/util/lists.h"
#include "operators/built_in.h"

namespace opsieve::operators {
namespace {

// Several dtypes travel as uint8, and the function decides which one it reads.
Obstacle misread_input(const Call& call, const Function& function) {
  for (const auto& [name, tensor] : call.inputs) {
    const DType read_as = name == function.hifloat8_input ? DType::hifloat8 : DType::uint8;
    if (tensor.dtype != read_as && torch_dtype_of(tensor.dtype) == torch_dtype_of(read_as)) {
      return Inexpressible{
          fmt::format("torch_npu would read the {} {} as {}", tensor.dtype, name, read_as)};
    }
  }
  return std::nullopt;
}

decltype(Argument::value) dtype_argument(const Value& value) {
  const auto* name = std::get_if<std::string>(&value);
  const std::optional<DType> dtype = name != nullptr ? parse_dtype(*name) : std::nullopt;
  if (!dtype) return value;
  const TorchDType named = torch_argument_for(*dtype);
  if (named.name.empty()) return Value(named.code);
  return named;
}

std::vector<Result> results_of(const Call& call, const std::vector<std::string>& names) {
  std::vector<Result> results;
  for (const std::string& name : names) {
    const OutputSpec* spec = call.outputs.find(name);
    results.push_back(spec != nullptr ? Result{name, spec->in_place} : Result{});
  }
  return results;
}

std::string python_literal(const Value& value) {
  if (is_none(value)) return "None";
  if (const auto* truth = std::get_if<bool>(&value)) return *truth ? "True" : "False";
  if (const auto* text = std::get_if<std::string>(&value)) return fmt::format("{:?}", *text);
  const auto* real = std::get_if<double>(&value);
  if (real == nullptr) return format_value(value);
  if (!std::isfinite(*real)) return fmt::format("float(\"{}\")", *real);
  const std::string digits = fmt::format("{}", *real);
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

}  // namespace

std::variant<TorchCall, Inexpressible> encode_for_torch(Call call, const Dialect& dialect) {
  const Function* function = function_of(call.op, Interface::torch, &call.inputs);
  if (function == nullptr) return Inexpressible{"torch_npu has no function for " + call.op};
  Obstacle obstacle = misread_input(call, *function);
  if (!obstacle && function->before_call != nullptr)
    obstacle = function->before_call(call, dialect);
  if (obstacle) return *obstacle;

  TorchCall encoded{function->names.front()};
  for (const Parameter& parameter : function->parameters) {
    if (parameter.is_ignored) continue;
    Argument argument{parameter.name, InputTensor{parameter.name}};
    if (!call.inputs.contains(parameter.name)) {
      const Value usual = parameter.default_value.value_or(Value());
      const Value* given = call.attributes.find(parameter.name);
      const Value& value = given != nullptr ? *given : usual;
      if ((parameter.is_keyword || parameter.default_value) && value == usual) continue;
      argument.value = parameter.is_dtype ? dtype_argument(value) : value;
    }
    (parameter.is_keyword ? encoded.keywords : encoded.positional).push_back(std::move(argument));
  }
  encoded.results = results_of(call, function->results);
  return encoded;
}

TorchCall encode_for_torch(const Call& call, const Signature& signature) {
  TorchCall encoded{call.op};
  for (const std::string& name : signature.arguments) {
    Argument& argument = encoded.keywords.emplace_back(Argument{name, Value()});
    if (call.inputs.contains(name)) argument.value = InputTensor{name};
    if (call.attributes.contains(name)) argument.value = call.attributes.at(name);
    const std::optional<DType> dtype =
        contains(signature.dtype_attributes, name) ? call.dtype_attribute(name) : std::nullopt;
    if (dtype) argument.value = torch_dtype_of(*dtype);
    if (dtype && travels_as_bytes(*dtype)) argument.value = Value(npu_code_of(*dtype));
  }
  encoded.results = results_of(call, signature.results);
  return encoded;
}

std::string python_expression(const Argument& argument) {
  if (const auto* tensor = std::get_if<InputTensor>(&argument.value)) return tensor->name;
  if (const auto* dtype = std::get_if<TorchDType>(&argument.value)) {
    return fmt::format("torch.{}", dtype->name);
  }
  return python_literal(std::get<Value>(argument.value));
}

std::string format_arguments(const TorchCall& call, std::string (*format_one)(const Argument&)) {
  std::vector<std::string> texts(call.positional.size());
  std::ranges::transform(call.positional, texts.begin(), format_one);
  for (const Argument& each : call.keywords) texts.push_back(each.name + "=" + format_one(each));
  return join(texts, ", ");
}

std::string format_call(const TorchCall& call) {
  return fmt::format("{}({})", call.function, format_arguments(call));
}

}  // namespace opsieve::operators
