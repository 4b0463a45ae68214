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
  // For a member of a list, or a tensor in the NZ format: the call's tensor, and the part of it
  // that this one stands for.
  std::optional<Tensor> whole;
  Tensor part;
  bool is_nz = false;
};

// An aclScalar.
struct Scalar {
  DType dtype;
  uint64_t bits;
};

// A number has its C type. The lists are an aclTensorList, an aclScalarList, an aclIntArray, an
// aclFloatArray and an aclBoolArray. Every null pointer is an Operand.
using AclnnArgument = std::variant<Operand, int64_t, int32_t, int16_t, int8_t, uint64_t, uint32_t,
                                   uint16_t, uint8_t, double, float, bool, std::string, Scalar,
                                   std::vector<Operand>, std::vector<Scalar>, std::vector<int64_t>,
                                   std::vector<float>, std::vector<uint8_t>>;

// The arguments of a first phase, without its last two. `name` is one of the function's names. The
// operands refer to the function.
std::variant<std::vector<AclnnArgument>, Inexpressible> encode_for_aclnn(const Call& given,
                                                                         const Function& function,
                                                                         std::string_view name,
                                                                         const Dialect& dialect);
// Those that have a tensor, in order, with the members of lists.
std::vector<const Operand*> operands_in(const std::vector<AclnnArgument>& arguments);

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
TensorDescription describe(const Operand& operand, StorageShape storage_shape);

}  // namespace opsieve::operators
