#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "adapters/device_spec.h"
#include "core/device.h"

namespace opsieve {

// A device with a heavy dependency lives in a module of its own, so that the program starts
// without it. The module exports one function of this type. It returns a new device, or throws
// InputError or DeviceError.
using OpenFromModule = Device*(const DeviceSpec& spec);
inline constexpr const char* kModuleEntry = "opsieve_open_device";
// The one module that a build may leave out.
inline constexpr const char* kTorchModule = "libopsieve_torch.so";

// Throws DeviceError.
std::unique_ptr<Device> open_from_module(std::string_view file_name, const DeviceSpec& spec);

}  // namespace opsieve
