#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/case.h"
#include "core/feature.h"
#include "core/schema.h"

// Cases that differ from one case in one thing: what explaining and grouping are made of.
namespace opsieve {

// Variations of up to this many elements are tried, however small the minimal case is.
inline constexpr int64_t kAlwaysAffordable = 1 << 17;

// The features that are choices: dtypes, attributes, optional inputs and layouts.
std::vector<Feature> choice_features(const Case& c, const Schema& schema);
// Those that with_size can change, leaving out T1 and T2 for their product T.
std::vector<Feature> size_features(const Case& c, const Schema& schema);

// The value of a size, or of a product or sum of sizes. 0 if the case lacks it.
int64_t size_in(const Case& c, const Schema& schema, const Feature& feature);
// Whether the case can be built, with no more input elements than this.
bool is_within(const Case& c, int64_t elements);

// With each other option of a choice.
std::vector<Case> other_choices(const Case& c, const Schema& schema, const Feature& feature);

// The tensors whose values say nothing of sizes.
std::vector<std::string> data_tensors(const Case& c, const Schema& schema);
// Draws the named tensors' values anew, as ordinary ones.
Case with_ordinary_values(Case c, const std::vector<std::string>& tensors, uint32_t seed);

}  // namespace opsieve
