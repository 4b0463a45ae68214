#pragma once

#include "importing/conventions.h"

namespace opsieve::importing {

// The BINDINGS of each of the library's operator files. It needs no torch. Throws DeviceError.
std::vector<Convention> library_functions(const Python& python);

}  // namespace opsieve::importing
