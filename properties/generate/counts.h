#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/features.h"
#include "properties/generate/draw.h"

// Moves a list of counts to a given maximum, minimum or sum, and keeps what it can of the rest.
namespace opsieve {

// These two need a list that is not empty.
void set_statistic(Statistic statistic, int64_t value, std::vector<double>& counts);
// Meets the conditions on the list's statistics, if it can. Returns whether it changed the list.
bool meet_conditions(Draw& draw, const std::string& list, std::vector<double>& counts,
                     const Conditions& where);

}  // namespace opsieve
