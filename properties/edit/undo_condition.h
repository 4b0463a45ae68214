#pragma once

#include <string>
#include <vector>

#include "core/case.h"
#include "core/condition.h"
#include "core/schema.h"

namespace opsieve {

// What a condition on values can ask for, the most telling first. Any value is `particular`.
enum class ValueKind : uint8_t { non_finite, boundary, large, tiny, zero, negative, particular };

ValueKind value_kind_of(const Condition& condition);
// One for each kind, in that order.
Conditions conditions_on_values(const std::string& tensor);

// Also for a condition on values, such as x.values=large.
bool meets(const Case& c, const Schema& schema, const Conditions& conditions);
// Cases like this one that do not meet the condition, the nearest first.
std::vector<Case> undoings(const Case& c, const Schema& schema, const Condition& condition);

}  // namespace opsieve
