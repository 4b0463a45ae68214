#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "adapters/open.h"
#include "core/call.h"

// How torch_npu names and calls the operators. It needs no libtorch.
namespace opsieve::convention {

// One of Call::inputs.
struct InputTensor {
  std::string name;

  bool operator==(const InputTensor&) const = default;
};

struct TorchDType {
  std::string_view name;  // an attribute of Python's `torch`, as "bfloat16"
  int64_t code;           // ATen's ScalarType, which a schema takes as an int

  bool operator==(const TorchDType&) const = default;
};

// What a tensor of this dtype is given as: hifloat8 and int4x2 travel as uint8.
TorchDType torch_dtype_of(DType dtype);

struct Argument {
  std::string name;
  std::variant<InputTensor, TorchDType, Value> value;
};

struct Result {
  // The name in Call::outputs. Empty for a placeholder, which may hold anything or be None.
  std::string output;
  // The input of the same name must hold it too, after the call.
  bool in_place = false;
};

struct TorchCall {
  // An attribute of Python's `torch_npu`, and an operator of the dispatcher's `npu` namespace.
  std::string function;
  std::vector<Argument> positional;
  std::vector<Argument> keywords;
  // In the order returned. One result comes alone, and several as a tuple.
  std::vector<Result> results;
};

// Why no call of torch_npu's means what the Call does.
struct Inexpressible {
  std::string reason;
};

// What differs between installs.
struct Dialect {
  // The clamp_limit that turns the clamp off. torch_npu's default is 0, but CANN wants -1.
  double clamp_off = 0;
  // Whether hifloat8, which is no torch.dtype, may be named by torch_npu's number for it.
  bool has_dtype_codes = true;
};

std::variant<TorchCall, Inexpressible> encode(const Call& call, const Dialect& dialect = {});

// For the operator of an operator file: every argument by name, for whoever calls the function to
// fit to its parameters.
TorchCall encode(const Call& call, const Signature& signature);

// The functions that `encode` may name for an operator. Empty if torch_npu has none.
std::vector<std::string> functions_of(std::string_view op);
// Those of every operator.
std::vector<std::string> function_names();

// As "npu_anti_quant(x, scale, dst_dtype=torch.bfloat16)": Python, given variables for the inputs.
std::string format_call(const TorchCall& call);
std::string python_expression(const Argument& argument);

}  // namespace opsieve::convention
