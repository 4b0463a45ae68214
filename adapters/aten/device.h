#pragma once

#include <memory>

#include "adapters/device_spec.h"
#include "core/device.h"

namespace opsieve::aten {

// aten[:DEVICE]: the operators composed of libtorch's.
std::unique_ptr<Device> open(const DeviceSpec& spec);

}  // namespace opsieve::aten
