#pragma once

#include <cstddef>
#include <cstdint>

namespace opsieve::sim {

// Device memory. Its addresses lie where the host can map nothing, so they mean something only to
// these functions, and a host pointer means nothing to them.
using Address = uint64_t;

// Zero if there is no room.
Address allocate(uint64_t bytes);
// False unless an allocation starts here.
bool release(Address address);
// Returns how many allocations there were.
size_t release_all();

bool is_device_address(Address address);
// Null unless the bytes lie inside one allocation and its padding.
std::byte* host_view(Address address, uint64_t bytes);

}  // namespace opsieve::sim
