#pragma once

#include <string_view>

#include "core/device.h"

namespace opsieve {

// What it means that PyTorch or torch_npu raised an error with this text: a refusal, unless the
// text tells of a missing operator, a lack of memory or a device fault. The message loses the
// source location, the time and the process id, so that one cause always reads the same.
// Throws DeviceError if the install or the hardware is broken.
Outcome outcome_of_error(std::string_view text);

}  // namespace opsieve
