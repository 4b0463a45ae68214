#pragma once

#include "core/case.h"
#include "properties/generate/draw.h"

// Values with a structure that independent random elements hardly ever have.
namespace opsieve::declared {

// For a floating tensor: an element or a row that dominates, a rise along an axis, ties, or exact
// powers of two. A softmax, a maximum, a sort or an exponent is most exposed by these.
Recipe draw_pattern(Draw& draw, const TensorSpec& spec, const Shape& shape);
// Ordinary values within the tensor's range.
Recipe draw_background(Draw& draw, const TensorSpec& spec);
// Of 0 and 1: random, causal, windowed, or with long runs.
Recipe draw_mask(Draw& draw, const Shape& shape);
Recipe draw_indices(Draw& draw, const Domain& domain, int64_t limit, int64_t rank);

}  // namespace opsieve::declared
