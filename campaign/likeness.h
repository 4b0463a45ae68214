#pragma once

#include <string>

#include "core/schema.h"
#include "properties/condition.h"

namespace opsieve {

// "key" for "query" and the reverse. Any other name is its own twin.
std::string twin_of(const std::string& name, const Schema& schema);

// Without those that nearly every bug has, such as "more than one row".
Conditions telling_conditions(Conditions conditions);

// Those that two bugs seldom share: a view, something empty, a residue, a threshold that is not
// small.
Conditions specific_conditions(Conditions conditions);
// Whether both have one and the same of those, but for which twin or which dimension is empty.
bool share_a_specific_condition(const Conditions& a, const Conditions& b, const Schema& schema);
// Each needs some or all of one tensor's counts to be 0.
bool both_need_an_empty_group(const Conditions& a, const Conditions& b);

// Whether two sets of conditions read as one cause: the same but for which twin, which tensor's
// layout or values, which dtype, and sizes within a small factor of each other.
bool are_alike(const Conditions& a, const Conditions& b, const Schema& schema);
// Whether each of `some` that tells anything has its like in `all`.
bool are_among(const Conditions& some, const Conditions& all, const Schema& schema);
// They ask for the same modes, layouts and inputs, and otherwise only for large enough tensors.
bool differ_only_in_scale(const Conditions& a, const Conditions& b, const Schema& schema);
// Each has one large threshold, on the same size and within a factor of two. A tile shrinks like
// that with each option that needs a buffer.
bool share_a_moving_threshold(const Conditions& a, const Conditions& b, const Schema& schema);

}  // namespace opsieve
