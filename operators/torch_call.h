#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "operators/dtype_codes.h"
#include "operators/signature.h"

// How torch_npu names and calls the operators. It needs no libtorch.
namespace opsieve::operators {

// One of Call::inputs.
struct InputTensor {
  std::string name;

  bool operator==(const InputTensor&) const = default;
};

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

std::variant<TorchCall, Inexpressible> encode_for_torch(Call call, const Dialect& dialect = {});

// For the operator of an operator file: every argument by name, for whoever calls the function to
// fit to its parameters.
TorchCall encode_for_torch(const Call& call, const Signature& signature);

std::string python_expression(const Argument& argument);
// As "x, scale, dst_dtype=torch.bfloat16": Python, given variables for the inputs.
std::string format_arguments(const TorchCall& call,
                             std::string (*format_one)(const Argument&) = python_expression);
// The same in brackets, after the function's name.
std::string format_call(const TorchCall& call);

}  // namespace opsieve::operators
