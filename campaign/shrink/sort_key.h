#pragma once

#include <compare>
#include <cstdint>

#include "core/case.h"
#include "core/feature.h"
#include "core/schema.h"

namespace opsieve {

// The order of simplicity: of two cases, the one with the lower key is simpler. An earlier field
// counts for more than all the later ones.
struct SortKey {
  // Of all the inputs.
  int64_t elements = 0;
  // So that [1, 6] is simpler than [2, 3].
  int64_t sizes_above_one = 0;
  int64_t total_of_sizes = 0;
  // Each tensor counts, and each form, layout and attribute that is not at its plainest.
  int64_t choices = 0;
  int64_t axes = 0;
  // 0 if every value is 0. Each value adds more, the more digits it has.
  double values = 0;

  auto operator<=>(const SortKey&) const = default;
};

// Throws InputError if the case's shapes cannot be worked out.
SortKey sort_key(const Case& c, const Schema& schema);

// The sizes that the shrinker lowers: each dimension, and one statistic of each list of counts.
std::vector<Feature> sizes_to_shrink(const Case& c, const Schema& schema);

// A tensor of up to this many elements is written out, so that single values can be changed.
inline constexpr int64_t kMostLiteralElements = 16384;

}  // namespace opsieve
