#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "adapters/guard/arena.h"
#include "adapters/guard/shared_memory_lease.h"
#include "core/device.h"

namespace opsieve {

// One call's tensors, laid out in an arena so that whatever a kernel does to them shows. Each has
// a band before it, and after it another band or a guard page.
class Staging {
 public:
  static constexpr int64_t kBandBytes = 4096;

  // With `lone_at_page`, the tensor of that name is the only one that ends at a guard page.
  Staging(Arena& arena, const Call& call, const DeviceInfo& device,
          std::string_view lone_at_page = {});
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging() { forbid_input_bands(false); }

  // Every output has a buffer, also for a device that takes none: a worker's answer goes there.
  const Call& call() const { return staged_; }
  const Arena& arena() const { return arena_; }
  // The byte around memory that a kernel writes. It is not the poison, which a kernel that runs
  // past the end of an input and an output together would carry from one to the other.
  uint8_t fence() const { return staged_.poison ^ 0x5a; }

  // Copies the outputs out of the arena, and adds the memory faults. Call it once.
  Outcome finish(Outcome outcome) const;

 private:
  struct Guarded {
    std::string name;
    Tensor tensor;
    // Null unless the kernel may only read it.
    const Tensor* original;
    uint8_t band;
    int64_t bytes_after;
    // Of a very large original.
    std::unique_ptr<SharedMemoryLease> lease;
  };

  bool can_be_moved(const Tensor& output, const Outcome& outcome) const;
  Tensor place(const std::string& name, Tensor tensor, const Tensor* original, bool at_page);
  void forbid_input_bands(bool forbidden) const;
  void inspect(const Guarded& guarded, std::vector<MemoryFault>& faults) const;

  Arena& arena_;
  Call staged_;
  bool inspects_;
  std::vector<Guarded> guarded_;
};

// A staged call as the device gets it, without the buffers that it does not write.
Call given_to(const DeviceInfo& device, Call staged);

// Takes the checks that a Staging supplies off the list of those that the device lacks.
DeviceInfo with_memory_checks(DeviceInfo device);

}  // namespace opsieve
