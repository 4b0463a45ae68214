#pragma once

#include <cstddef>
#include <deque>
#include <vector>

#include "adapters/ascendc/device/binding.h"
#include "adapters/ascendc/machine/launch.h"

namespace opsieve::ascendc {

// Pages that cost nothing until a kernel touches them. Most workspaces start with 16 MiB that none
// does.
class Workspace {
 public:
  Workspace() = default;
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  // Throws std::bad_alloc.
  void* with_room_for(size_t bytes);

 private:
  void* start_ = nullptr;
  size_t bytes_ = 0;
};

// The memory of one launch. A kernel gets dense and aligned tensors, as it does from aclnn.
class GlobalMemory {
 public:
  // It changes the arguments to the tensors that the kernel gets.
  GlobalMemory(const abi::OperatorDefinition& definition, Arguments& arguments);

  // The kernel takes it as its next argument.
  void append(const Region& region);
  std::vector<void*>& addresses() { return addresses_; }
  const std::vector<Region>& regions() const { return regions_; }

  // Puts what the kernel wrote into the call's own tensors.
  Named<Tensor> take_outputs(const Call& call) const;

 private:
  struct Placed {
    operators::Operand original;
    Tensor dense;
  };

  Tensor place(const operators::Operand& operand, const abi::TensorDefinition& definition,
               const std::string& name);
  void append_list(const std::string& name, const std::vector<operators::Operand>& members);

  std::vector<Placed> placed_;
  std::deque<std::vector<uint64_t>> list_tables_;
  std::vector<Region> regions_;
  std::vector<void*> addresses_;
};

// As the vendor counts it: a pair of 4-bit values is two elements.
Shape vendor_shape(const Tensor& tensor);

}  // namespace opsieve::ascendc
