#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "adapters/aclnn/abi.h"
#include "adapters/convention/torch_npu.h"
#include "core/call.h"

// How aclnn names and calls the operators, for the adapter and for exported programs.
namespace opsieve::convention {

acl::Type acl_type_of(DType dtype);

// A tensor argument of an operator. Without a tensor it is passed as null.
struct Operand {
  enum class Use : uint8_t { read, in_place, written, ignored };

  std::string_view name;
  std::optional<Tensor> tensor;
  Use use = Use::read;
};

using AclnnArgument = std::variant<Operand, int64_t, double, bool, std::string>;

// What differs between installs.
struct AclnnDialect {
  // It has the first of the operator's functions.
  bool is_newest = true;
  // The clamp limit that it takes to mean none: -1 in a release, and 0 in earlier sources.
  double clamp_off = 0;
};

struct AclnnOperator {
  std::string_view op;
  // The second phases, the newest first.
  std::vector<std::string_view> functions;
};
const std::vector<AclnnOperator>& aclnn_operators();

// The first phase's arguments, without its last two.
std::variant<std::vector<AclnnArgument>, Inexpressible> encode(const Call& call,
                                                               const AclnnDialect& dialect);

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

}  // namespace opsieve::convention
