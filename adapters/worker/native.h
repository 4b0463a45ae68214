#pragma once

#include <functional>
#include <memory>
#include <string>

#include "adapters/device_spec.h"
#include "adapters/worker/supervisor.h"

// Both ends of the protocol of a device that lives in a loadable module.
namespace opsieve::worker {

std::unique_ptr<Protocol> native_protocol(std::string module, DeviceSpec spec);

// A worker's whole life. Returns its exit status.
int serve(const std::function<std::unique_ptr<Device>()>& open) noexcept;

}  // namespace opsieve::worker
