#pragma once

#include <string>

#include "core/case.h"

namespace opsieve {

// What follows a tensor's shape in a finding, as " = {1, 2}" or ", all 0 but [0, 64] = 1". Of a
// long tensor it shows what differs from the usual value, since shrinking has made the rest alike.
std::string describe_values(const Case& c, const TensorSpec& spec, const Shape& shape);

}  // namespace opsieve
