#pragma once

#include "operators/acl_types.h"
#include "operators/function.h"

// What PyTorch and ACL call each dtype.
namespace opsieve::operators {

struct TorchDType {
  std::string_view name;  // an attribute of Python's `torch`, as "bfloat16"; empty if it has none
  int64_t code;           // ATen's ScalarType or torch_npu's number, which a schema takes as an int

  bool operator==(const TorchDType&) const = default;
};

acl::Type acl_type_of(DType dtype);
// torch_npu's number for a dtype, as torch_npu.hifloat8 is 290.
int64_t npu_code_of(DType dtype);
// What a tensor of this dtype is given as.
TorchDType torch_dtype_of(DType dtype);
// What an argument that names this dtype is given as.
TorchDType torch_argument_for(DType dtype);
// From a name in any tool's spelling, or from the interface's code.
std::optional<DType> stated_dtype(const Value& value, Interface interface);

}  // namespace opsieve::operators
