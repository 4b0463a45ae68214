#pragma once

#include <cstdint>
#include <vector>

#include "core/recipe.h"
#include "importing/entry.h"

namespace opsieve::importing {

// These throw InputError for values that the dtype cannot hold.

// Values like those that the tensor's range or statistics describe.
Recipe recipe_for(const StatedTensor& stated, DType dtype, const Shape& shape, uint32_t seed);
// One value stands for all.
Recipe recipe_listing(const std::vector<double>& values, DType dtype, const Shape& shape);

// `length` counts that add up to `total`, and are uneven where they can be.
std::vector<double> counts_adding_up(int64_t total, int64_t length);

}  // namespace opsieve::importing
