#pragma once

#include <memory>

#include "adapters/device_spec.h"
#include "adapters/open.h"

namespace opsieve::python {

// python:FILE or python:MODULE, always in a worker. Throws InputError or DeviceError.
std::unique_ptr<Device> open(const DeviceSpec& spec, const DeviceOptions& options);

}  // namespace opsieve::python
