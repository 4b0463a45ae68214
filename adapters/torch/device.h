#pragma once

#include <memory>

#include "adapters/device_spec.h"
#include "core/device.h"

namespace opsieve::libtorch {

// torch[:DEVICE]: the operators that are registered under torch_npu's names.
std::unique_ptr<Device> open_dispatcher(const DeviceSpec& spec);

}  // namespace opsieve::libtorch
