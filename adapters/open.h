#pragma once

#include <memory>
#include <string_view>

#include "core/device.h"

namespace opsieve {

inline constexpr std::string_view kDefaultDevice = "aten:cpu";

// The device never changes a call's tensors: what an operator writes in place comes back as an
// output. Throws InputError for a bad spec, and DeviceError if the device cannot start.
std::unique_ptr<Device> open_device(std::string_view spec);

}  // namespace opsieve
