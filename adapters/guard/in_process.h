#pragma once

#include <memory>

#include "core/device.h"

namespace opsieve {

// Runs a device in this process with the memory checks that it would have in a worker. It gets
// copies of a call's tensors. Its crashes and hangs are this process's own.
std::unique_ptr<Device> guard_in_process(std::unique_ptr<Device> device);

}  // namespace opsieve
