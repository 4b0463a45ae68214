#pragma once

#include <optional>
#include <string>
#include <vector>

#include "operators/stated_call.h"

// An operator's bindings: the functions that stand for it in other software. Calling, importing and
// exporting all read them.
namespace opsieve::operators {

// Whose names and dtype codes a function uses: PyTorch's, or those of aclnn and the kernels.
enum class Interface : uint8_t { torch, cann };

struct Parameter {
  // Where its value comes from. Only an operator file's aclnn bindings use any but the first.
  enum class Source : uint8_t {
    named,     // the input, attribute or output of this name
    constant,  // its default value
    list,      // those of its members that the call has
    shape,     // the sizes of the tensor of this name
    size,      // one of those sizes: its only member gives the axis
    elements,  // the values of the input of this name, on the host
    rstd,      // what an RMS norm of its members x, gamma and epsilon saves for its gradient
  };

  // The operator's own name for the input, attribute or output. If the operator lacks it, a call
  // can be imported only with the default.
  std::string name;
  // The function's default. A PyTorch call leaves out an argument that is at its default.
  std::optional<Value> default_value;
  // What the vendor's headers and tables call it.
  std::vector<std::string> aliases;
  // PyTorch takes it only by name. Its default is None unless another is given.
  bool is_keyword = false;
  // An attribute that is passed as the interface's code for a dtype.
  bool is_dtype = false;
  // For a text attribute that is passed as a number.
  Named<int64_t> codes;
  bool is_output = false;
  // For an output that the call does not define: the size of the f32 tensor to pass instead of
  // null.
  std::optional<int64_t> stub_elements;
  // The oldest of the function's names that has this parameter. Older ones use its default.
  std::string since;
  // For a parameter that the operator lacks: a call can be imported with any value of it.
  bool is_ignored = false;
  // Such a parameter takes a tensor.
  bool is_tensor = false;

  Source source = Source::named;
  std::vector<Parameter> members;
  // The C types that it can be passed as. Calls use the first; with none, they go by the value.
  std::vector<std::string> c_types;
  // For an aclScalar, unless it goes by the value.
  std::optional<DType> scalar_dtype;
};

inline Parameter keyword(std::string name, Value default_value = {}) {
  return {.name = std::move(name), .default_value = std::move(default_value), .is_keyword = true};
}

inline Parameter output(std::string name, std::optional<int64_t> stub_elements = {}) {
  return {.name = std::move(name), .is_output = true, .stub_elements = stub_elements};
}

// What differs between installs.
struct Dialect {
  // The limit that turns a clamp off.
  double clamp_off = 0;
  // Whether hifloat8, which is no torch.dtype, may be named by torch_npu's number for it.
  bool has_dtype_codes = true;
};
// That of torch_npu's defaults, and of packages that were built from sources before CANN 9.1.
inline constexpr Dialect kOlderDialect{.clamp_off = 0};
inline constexpr Dialect kNewerDialect{.clamp_off = -1};

// Why no call of the function means what a Call does.
struct Inexpressible {
  std::string reason;
};
using Obstacle = std::optional<Inexpressible>;

struct Function {
  Interface interface = Interface::cann;
  // An attribute of `torch_npu`, or aclnn's second phases with the newest first.
  std::vector<std::string> names;
  // Further names in tables and dumps. NAME.backward is a dump's backward entry, which has the
  // gradient and then the forward's arguments.
  std::vector<std::string> aliases;
  // In order. For aclnn, those of the first phase without its last two.
  std::vector<Parameter> parameters;
  // The outputs that a PyTorch function returns, in order.
  std::vector<std::string> results;

  // For what the data above cannot say. before_call puts a call in the function's terms.
  // after_import puts an imported call in the operator's terms, and may throw InputError.
  Obstacle (*before_call)(Call&, const Dialect&) = nullptr;
  void (*after_import)(StatedCall&) = nullptr;

  // Of two functions for one interface, this one serves the calls that have this input.
  std::string needs_input;
  // The input whose uint8 elements the function reads as hifloat8.
  std::string hifloat8_input;
  // If calls depend on the dialect: a small call whose answer is positive in the right one.
  Call (*dialect_probe)() = nullptr;
  // If Python reaches the function only through autograd: the helper in reports/export/embedded
  // that an exported test calls instead.
  std::string autograd_helper;

  // From an operator file: its file and line, and the attributes of the calls that it serves.
  std::string place;
  Named<Value> when;
};

}  // namespace opsieve::operators
