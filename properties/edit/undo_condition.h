#pragma once

#include <string>
#include <vector>

#include "core/case.h"
#include "core/condition.h"
#include "core/schema.h"

namespace opsieve {

// "non-finite", "large" and so on, the most telling first. The last, "particular", is any value.
const std::vector<std::string>& value_kinds();

// Also for a condition on values, such as x.values=large.
bool meets(const Case& c, const Schema& schema, const Conditions& conditions);
// Cases like this one that do not meet the condition, the nearest first.
std::vector<Case> undoings(const Case& c, const Schema& schema, const Condition& condition);

}  // namespace opsieve
