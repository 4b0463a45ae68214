#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "operators/dtype_codes.h"

// How aclnn names and calls the operators, for the adapter and for exported programs.
namespace opsieve::operators {

// A tensor argument of an operator. Without a tensor it is passed as null.
struct Operand {
  enum class Use : uint8_t { read, in_place, written, ignored };

  std::string_view name;
  std::optional<Tensor> tensor;
  Use use = Use::read;
};

using AclnnArgument = std::variant<Operand, int64_t, double, bool, std::string>;

// The arguments of a first phase, without its last two. `name` is one of the function's names. The
// operands refer to the function.
std::variant<std::vector<AclnnArgument>, Inexpressible> encode_for_aclnn(Call call,
                                                                         const Function& function,
                                                                         std::string_view name,
                                                                         const Dialect& dialect);

// How a dense tensor's storage is described.
enum class StorageShape : uint8_t {
  flat,    // as torch_npu does: one axis, and a format that follows the rank
  shaped,  // as the vendor's C++ samples do: the tensor's own shape, and ND
};

// The arguments of aclCreateTensor.
struct TensorDescription {
  Shape shape;
  Shape strides;
  int64_t offset = 0;
  acl::Format format = acl::Format::nd;
  Shape storage_shape;
  // From the start of the tensor's storage to the address that is given.
  int64_t skipped_bytes = 0;
};
TensorDescription describe(const Tensor& tensor, StorageShape storage_shape);

}  // namespace opsieve::operators
