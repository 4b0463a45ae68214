#pragma once

#include <string>

#include "campaign/explain/measurement.h"
#include "reports/markup.h"

namespace opsieve {

// The map of an output's wrong elements, beside a count of its elements by their error.
Markup error_figure(const ErrorMap& map, std::string_view of_which_case);
// As "3 of 1,024 elements wrong, by up to 2.5 ULP".
std::string describe_error(const ErrorMap& map);

}  // namespace opsieve
