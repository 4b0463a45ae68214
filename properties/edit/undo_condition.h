#pragma once

#include <string>
#include <vector>

#include "core/case.h"
#include "core/condition.h"
#include "core/schema.h"

namespace opsieve {

// One for each kind of values, the most telling first. The last holds for any values.
Conditions conditions_on_values(const std::string& tensor);

// Also for a condition on values, such as x.values=large.
bool meets(const Case& c, const Schema& schema, const Conditions& conditions);
// Cases like this one that do not meet the condition, the nearest first.
std::vector<Case> undoings(const Case& c, const Schema& schema, const Condition& condition);

}  // namespace opsieve
