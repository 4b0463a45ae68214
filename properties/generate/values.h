#pragma once

#include <cstdint>
#include <vector>

#include "core/recipe.h"
#include "properties/generate/draw.h"

namespace opsieve {

// What the tensors of one case have in common. Each shows faults that the others hide.
enum class ValueProfile : uint8_t {
  ordinary,  // as in a model
  exact,     // small integers: sums are exact at any length, so one lost term shows
  sparse,    // few terms: the bounds stay tight, so a narrow accumulator shows
  scaled,    // far from 1, or cancelling
  special,   // ordinary, with edge values among them
  wild,      // anything
};

// What a generator knows of one tensor's values.
struct ValueHints {
  // The size of ordinary values.
  double scale = 1;
  // Values at which the operator changes course.
  std::vector<double> edges;
  // The length of the sums, or other reductions, that the tensor takes part in.
  int64_t terms = 1;
};

// A large case is there for its size: it mostly gets values in which any wrong element shows.
ValueProfile draw_value_profile(Draw& draw, bool is_large = false);
Recipe draw_values(Draw& draw, ValueProfile value_profile, DType dtype, const ValueHints& hints,
                   int rank);
// For a list of `length` counts that are about `mean`, with zeros placed on purpose.
Recipe draw_counts(Draw& draw, int64_t length, int64_t mean);

// A value, as the dtype holds it, and the values on either side of it.
std::vector<double> with_neighbours(DType dtype, double value);

}  // namespace opsieve
