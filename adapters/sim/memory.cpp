#include "adapters/sim/memory.h"

#include <cstdlib>
#include <memory>
#include <utility>
#include <vector>

#include "adapters/sim/chip.h"

namespace opsieve::sim {
namespace {

constexpr Address kFirstAddress = Address{1} << 54;
constexpr uint64_t kLargestAllocation = uint64_t{32} << 30;
constexpr int64_t kPageBytes = 2 << 20;

struct Allocation {
  Address address;
  uint64_t bytes;
  std::unique_ptr<std::byte, decltype(&std::free)> host;
};

std::vector<Allocation> allocations;
// Addresses are never used twice, and an unmapped page follows each allocation.
Address next_address = kFirstAddress;

}  // namespace

Address allocate(uint64_t bytes) {
  if (bytes > kLargestAllocation) return 0;
  bytes = round_up(bytes, kBlockBytes) + chip().padding_bytes;
  auto* host = static_cast<std::byte*>(std::calloc(bytes, 1));
  if (host == nullptr) return 0;
  allocations.push_back({next_address, bytes, {host, std::free}});
  next_address += round_up(bytes, kPageBytes) + kPageBytes;
  return allocations.back().address;
}

bool release(Address address) {
  return std::erase_if(allocations, [&](const auto& each) { return each.address == address; }) > 0;
}

size_t release_all() { return std::exchange(allocations, {}).size(); }

bool is_device_address(Address address) { return address >= kFirstAddress; }

std::byte* host_view(Address address, uint64_t bytes) {
  for (const Allocation& each : allocations) {
    const uint64_t offset = address - each.address;
    if (offset <= each.bytes && bytes <= each.bytes - offset) return each.host.get() + offset;
  }
  return nullptr;
}

}  // namespace opsieve::sim
