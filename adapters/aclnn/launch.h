#pragma once

#include <vector>

#include "adapters/aclnn/guarded_block.h"
#include "operators/aclnn_call.h"

namespace opsieve::aclnn {

using operators::Operand;
using operators::StorageShape;

// Makes two-phase calls in guarded device memory.
//
// Every input comes back over the call's own tensor, whole, with the gaps of its view. So what a
// kernel did to its inputs is there for the host's memory checks to find.
class Launcher {
 public:
  Launcher(Runtime& runtime, Padding padding, StorageShape storage_shape)
      : runtime_(runtime),
        storage_shape_(storage_shape),
        tensors_(runtime, padding),
        workspace_(runtime, padding) {}

  // Throws DeviceError.
  Outcome launch(const Entry& entry, uint8_t poison,
                 std::vector<operators::AclnnArgument>& arguments);
  // The first phase alone, with null addresses. It gives away the size of the workspace.
  std::optional<Plan> plan(const Entry& entry, std::vector<operators::AclnnArgument>& arguments);

 private:
  acl::Status call_first_phase(const Entry& entry, std::vector<operators::AclnnArgument>& arguments,
                               uint64_t& workspace_bytes, aclOpExecutor*& executor);
  void destroy_arguments();
  void place_operands(uint8_t poison);
  aclTensor* describe(const Operand& operand, std::byte* storage);
  Outcome execute(const Entry& entry, uint8_t poison, uint64_t workspace_bytes,
                  aclOpExecutor* executor);
  Outcome outcome_of(const Failed& failure, bool is_first_phase);

  Runtime& runtime_;
  StorageShape storage_shape_;
  GuardedBlock tensors_;
  // Its size is known only once the tensors have their addresses.
  GuardedBlock workspace_;
  std::vector<const Operand*> operands_;
  std::vector<Piece> pieces_;
  std::vector<aclTensor*> descriptors_;
};

}  // namespace opsieve::aclnn
