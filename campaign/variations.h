#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/case.h"
#include "core/schema.h"
#include "properties/condition.h"

// Cases that differ from one case in one thing: what explaining and grouping are made of.
namespace opsieve {

// The features that are choices: dtypes, attributes, optional inputs and layouts.
std::vector<std::string> choice_features(const Case& c, const Schema& schema);
// Those that with_size can change, leaving out T1 and T2 for their product T.
std::vector<std::string> size_features(const Case& c, const Schema& schema);

// With each other option of a choice.
std::vector<Case> other_choices(const Case& c, const Schema& schema, const std::string& feature);

// The tensors whose values say nothing of sizes.
std::vector<std::string> data_tensors(const Case& c, const Schema& schema);
// Draws the named tensors' values anew, as ordinary ones.
Case with_ordinary_values(Case c, const std::vector<std::string>& tensors, uint32_t seed);

// "non-finite", "large" and so on, the most telling first. The last, "particular", is any value.
const std::vector<std::string>& value_kinds();

// Also for a condition on values, such as x.values=large.
bool meets(const Case& c, const Schema& schema, const std::vector<Condition>& conditions);
// Cases like this one that do not meet the condition, the nearest first.
std::vector<Case> undoings(const Case& c, const Schema& schema, const Condition& condition);

}  // namespace opsieve
