#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <tuple>
#include <vector>

#include "adapters/aclnn/guarded_block.h"

namespace opsieve::aclnn {

acl::Type acl_type_of(DType dtype);

// A tensor argument of an operator. Without a tensor it is passed as null.
struct Operand {
  enum class Use : uint8_t { read, in_place, written, ignored };

  std::string_view name;
  std::optional<Tensor> tensor;
  Use use = Use::read;
};

// How a dense tensor's storage is described.
enum class StorageShape : uint8_t {
  flat,    // as torch_npu does: one axis, and a format that follows the rank
  shaped,  // as the vendor's C++ samples do: the tensor's own shape, and ND
};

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

  // `FirstPhase` is the function's exact type; `arguments` are its own, with an Operand for each
  // tensor, and without the last two. Throws DeviceError.
  template <class FirstPhase, class... Arguments>
  Outcome launch(const Entry& entry, uint8_t poison, const Arguments&... arguments) {
    operands_.clear();
    // Braces keep the order.
    const std::tuple held{hold(arguments)...};
    return run(entry, poison, [&](uint64_t* workspace_bytes, aclOpExecutor** executor) {
      const auto call = [&](auto... each) {
        return reinterpret_cast<FirstPhase*>(entry.first_phase)(pass(each)..., workspace_bytes,
                                                                executor);
      };
      return std::apply(call, held);
    });
  }

 private:
  using Planner = std::function<acl::Status(uint64_t*, aclOpExecutor**)>;

  // An index of operands_.
  using Slot = std::optional<size_t>;

  template <class Attribute>
  Attribute hold(Attribute attribute) {
    return attribute;
  }
  Slot hold(const Operand& operand);
  template <class Attribute>
  Attribute pass(Attribute attribute) {
    return attribute;
  }
  aclTensor* pass(Slot slot) { return slot ? descriptors_[*slot] : nullptr; }

  Outcome run(const Entry& entry, uint8_t poison, const Planner& plan);
  void place_operands(uint8_t poison);
  aclTensor* describe(const Tensor& tensor, std::byte* storage);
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
