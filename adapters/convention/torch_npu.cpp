#include "adapters/convention/torch_npu.h"

#include <fmt/format.h>

#include <cmath>
#include <optional>

#include "core/util/lists.h"

namespace opsieve::convention {
namespace {

// torch_npu numbers the dtypes that PyTorch lacks from 256, as 256 + aclDataType.
constexpr int64_t kHifloat8Code = 290;
constexpr TorchDType kInt4 = {"quint4x2", 16};

enum class Passed : uint8_t {
  always,       // by position, even at its default
  by_position,  // unless it is at its default; at most the last positional argument
  by_keyword,   // unless it is at its default
};

// It takes the Call's input of that name, or else its attribute.
struct Parameter {
  std::string_view name;
  Passed passed = Passed::always;
  Value default_value;
  bool is_dtype = false;
};

using Obstacle = std::optional<std::string>;

struct Function {
  std::string_view op;
  std::string_view name;
  std::vector<Parameter> parameters;
  std::vector<std::string_view> results;
  // Restates the attributes that torch_npu spells differently, or says why it cannot.
  Obstacle (*restate)(const Call&, const Dialect&, Named<Value>& attributes) = nullptr;
  // Of two functions for one operator, this one serves the calls that have this input.
  std::string_view needs_input;
  // The input whose uint8 elements the function reads as hifloat8.
  std::string_view hifloat8_input;
};

Obstacle restate_clamp(const Call&, const Dialect& dialect, Named<Value>& attributes) {
  Value& limit = attributes.at("clamp_limit");
  if (is_none(limit)) {
    limit = dialect.clamp_off;
  } else if (round_to(DType::f32, std::get<double>(limit)) == dialect.clamp_off) {
    return fmt::format("torch_npu reads a clamp_limit of {} as no clamp", dialect.clamp_off);
  }
  return std::nullopt;
}

Obstacle restate_anti_quant(const Call& call, const Dialect& dialect, Named<Value>& attributes) {
  if (call.attribute<bool>("sqrt_mode")) return "torch_npu has no sqrt_mode";
  if (dialect.has_dtype_codes) return std::nullopt;
  const std::optional<DType> source = call.dtype_attribute("src_dtype");
  if (source == DType::hifloat8 && call.input("x").dtype == DType::hifloat8) {
    attributes.at("src_dtype") = {};  // it then follows x
  } else if (source == DType::hifloat8 || source == DType::uint8 ||
             call.dtype_attribute("dst_dtype") == DType::hifloat8) {
    return "no torch.dtype tells hifloat8 from uint8";
  }
  return std::nullopt;
}

const std::vector<Function>& functions() {
  using enum Passed;
  static const std::vector<Function> kFunctions = {
      {.op = "repeat_interleave_backward",
       .name = "repeat_interleave_backward_tensor",
       .parameters = {{"grad"}, {"self"}, {"repeats"}, {"dim"}},
       .results = {"result"},
       .needs_input = "repeats"},
      {.op = "repeat_interleave_backward",
       .name = "repeat_interleave_backward_int",
       .parameters = {{"grad"}, {"self"}, {"repeats"}, {"dim"}},
       .results = {"result"}},
      {.op = "swiglu_group_quant_backward",
       .name = "npu_swiglu_group_quant_backward",
       .parameters = {{"grad_y"},
                      {"x"},
                      {"weight", by_keyword},
                      {"y_origin", by_keyword},
                      {"group_index", by_keyword},
                      {"clamp_limit", by_keyword, 0.0}},
       .results = {"grad_x", "grad_weight"},
       .restate = restate_clamp},
      {.op = "apply_rotary_pos_emb",
       .name = "npu_apply_rotary_pos_emb",
       .parameters = {{"query"},
                      {"key"},
                      {"cos"},
                      {"sin"},
                      {"layout", by_position, "BSND"},
                      {"rotary_mode", by_keyword, "half"}},
       .results = {"query", "key"}},
      {.op = "mhc_pre",
       .name = "npu_mhc_pre",
       .parameters = {{"x"},
                      {"phi"},
                      {"alpha"},
                      {"bias"},
                      {"gamma", by_keyword},
                      {"norm_eps", by_keyword, 1e-6},
                      {"hc_eps", by_keyword, 1e-6},
                      {"out_flag", by_keyword, int64_t{0}},
                      {"inner_precise", by_keyword, int64_t{0}}},
       .results = {"h_in", "h_post", "h_res", "inv_rms", "h_mix", "h_pre"}},
      {.op = "anti_quant",
       .name = "npu_anti_quant",
       .parameters = {{"x"},
                      {"scale"},
                      {"offset", by_keyword},
                      {"dst_dtype", by_keyword, "f16", true},
                      {"src_dtype", by_keyword, {}, true}},
       .results = {"y"},
       .restate = restate_anti_quant,
       .hifloat8_input = "x"},
  };
  return kFunctions;
}

const Function* function_for(const Call& call) {
  for (const Function& function : functions()) {
    if (function.op != call.op) continue;
    if (function.needs_input.empty() || call.inputs.contains(function.needs_input))
      return &function;
  }
  return nullptr;
}

// Three dtypes travel as uint8, and the function decides which one it reads.
Obstacle misread_input(const Call& call, const Function& function) {
  for (const auto& [name, tensor] : call.inputs) {
    const DType read_as = name == function.hifloat8_input ? DType::hifloat8 : DType::uint8;
    if (tensor.dtype != read_as && torch_dtype_of(tensor.dtype) == torch_dtype_of(read_as)) {
      return fmt::format("torch_npu would read the {} {} as {}", tensor.dtype, name, read_as);
    }
  }
  return std::nullopt;
}

decltype(Argument::value) dtype_argument(const Value& value) {
  const auto* name = std::get_if<std::string>(&value);
  const std::optional<DType> dtype = name != nullptr ? parse_dtype(*name) : std::nullopt;
  if (!dtype) return value;
  if (dtype == DType::hifloat8) return Value(kHifloat8Code);
  return dtype == DType::int4x2 ? kInt4 : torch_dtype_of(*dtype);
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

TorchDType torch_dtype_of(DType dtype) {
  switch (dtype) {
    case DType::f32: return {"float32", 6};
    case DType::f16: return {"float16", 5};
    case DType::bf16: return {"bfloat16", 15};
    case DType::f64: return {"float64", 7};
    case DType::int8: return {"int8", 1};
    case DType::int16: return {"int16", 2};
    case DType::int32: return {"int32", 3};
    case DType::int64: return {"int64", 4};
    case DType::boolean: return {"bool", 11};
    case DType::e5m2: return {"float8_e5m2", 23};
    case DType::e4m3fn: return {"float8_e4m3fn", 24};
    case DType::uint8:
    case DType::hifloat8:
    case DType::int4x2: break;
  }
  return {"uint8", 0};
}

std::variant<TorchCall, Inexpressible> encode(const Call& call, const Dialect& dialect) {
  const Function* function = function_for(call);
  if (function == nullptr) return Inexpressible{"torch_npu has no function for " + call.op};
  Named<Value> attributes = call.attributes;
  Obstacle obstacle = misread_input(call, *function);
  if (!obstacle && function->restate != nullptr) {
    obstacle = function->restate(call, dialect, attributes);
  }
  if (obstacle) return Inexpressible{*obstacle};

  TorchCall encoded{std::string(function->name)};
  for (const Parameter& parameter : function->parameters) {
    Argument argument{std::string(parameter.name), InputTensor{std::string(parameter.name)}};
    if (!call.inputs.contains(parameter.name)) {
      const Value value = attributes.contains(parameter.name) ? attributes.at(parameter.name)
                                                              : parameter.default_value;
      if (parameter.passed != Passed::always && value == parameter.default_value) continue;
      argument.value = parameter.is_dtype ? dtype_argument(value) : value;
    }
    (parameter.passed == Passed::by_keyword ? encoded.keywords : encoded.positional)
        .push_back(std::move(argument));
  }
  for (const std::string_view name : function->results) {
    const OutputSpec* output = call.outputs.find(name);
    encoded.results.push_back(output != nullptr ? Result{std::string(name), output->in_place}
                                                : Result{});
  }
  return encoded;
}

TorchCall encode(const Call& call, const Signature& signature) {
  TorchCall encoded{call.op};
  for (const std::string& name : signature.arguments) {
    Argument& argument = encoded.keywords.emplace_back(Argument{name, Value()});
    if (call.inputs.contains(name)) argument.value = InputTensor{name};
    if (call.attributes.contains(name)) argument.value = call.attributes.at(name);
    const std::optional<DType> dtype =
        contains(signature.dtype_attributes, name) ? call.dtype_attribute(name) : std::nullopt;
    if (dtype) argument.value = torch_dtype_of(*dtype);
  }
  for (const std::string& name : signature.results) encoded.results.push_back({name});
  return encoded;
}

std::vector<std::string> functions_of(std::string_view op) {
  std::vector<std::string> names;
  for (const Function& function : functions()) {
    if (function.op == op) names.emplace_back(function.name);
  }
  return names;
}

std::vector<std::string> function_names() {
  std::vector<std::string> names;
  for (const Function& function : functions()) names.emplace_back(function.name);
  return names;
}

std::string python_expression(const Argument& argument) {
  if (const auto* tensor = std::get_if<InputTensor>(&argument.value)) return tensor->name;
  if (const auto* dtype = std::get_if<TorchDType>(&argument.value)) {
    return fmt::format("torch.{}", dtype->name);
  }
  return python_literal(std::get<Value>(argument.value));
}

std::string format_call(const TorchCall& call) {
  std::vector<std::string> arguments;
  arguments.reserve(call.positional.size() + call.keywords.size());
  for (const Argument& argument : call.positional) arguments.push_back(python_expression(argument));
  for (const Argument& argument : call.keywords) {
    arguments.push_back(argument.name + "=" + python_expression(argument));
  }
  return fmt::format("{}({})", call.function, join(arguments, ", "));
}

}  // namespace opsieve::convention
