#pragma once

#include <memory>

#include "adapters/device_spec.h"
#include "adapters/open.h"

namespace opsieve::python {

// The one that the spec names, else `otherwise`, else the python3 on PATH.
std::string interpreter_of(const DeviceSpec& spec, const std::string& otherwise);

// python:FILE, python:MODULE, or python alone for operator files' own kernels, always in a worker.
// Throws InputError or DeviceError.
std::unique_ptr<Device> open(const DeviceSpec& spec, const DeviceOptions& options);

}  // namespace opsieve::python
