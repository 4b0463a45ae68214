#pragma once

#include <string>
#include <string_view>

#include "core/case.h"

namespace opsieve {

// What a case's lists of lengths reach. For a list `lens`:
//   max(lens)     the longest, as a range such as "17-64"
//   lens.limit    "reached" if the constraints allow one of them to be no longer, else "below"
//   lens.blocks   how many blocks the longest takes, if a block table goes with the list
Named<std::string> length_labels(const Case& c, const Schema& schema);
bool is_about_lengths(std::string_view feature);

}  // namespace opsieve
