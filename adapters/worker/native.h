#pragma once

#include <functional>
#include <memory>
#include <string>

#include "adapters/device_spec.h"
#include "adapters/worker/supervisor.h"

// Both ends of the protocol of a device that lives in a loadable module.
namespace opsieve::worker {

std::unique_ptr<Protocol> native_protocol(std::string module, DeviceSpec spec);

// In a worker: the time since its last message went on compiling, and is no hang.
void say_still_compiling();

// A worker's whole life. Returns its exit status.
int serve(const std::function<std::unique_ptr<Device>()>& open) noexcept;

}  // namespace opsieve::worker
