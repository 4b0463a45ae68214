#pragma once

#include "core/call.h"
#include "core/schema.h"

// Fits the shapes of a call to the patterns of its schema, which gives each dimension a size.
namespace opsieve {

struct Match {
  // With the size of each dimension, and the product of each group.
  Facts facts;
  // The axes of each group.
  Named<Shape> groups;

  // Empty if it depends on what is not known, as on counts that have no values yet.
  std::optional<Shape> shape_of(const Pattern& pattern) const;
};

// The facts that need no shape to fit: attributes, dtypes, ranks, and the counts that have values.
Facts choices_in(const Schema& schema, const Call& call);
// The pattern of an input after those choices, with its axes in order and its last one packed.
std::optional<Pattern> pattern_in(const Schema& schema, const TensorArgument& argument,
                                  const Facts& choices);

// Empty if no sizes give the call's shapes.
std::optional<Match> match_shapes(const Schema& schema, const Call& call);
// The same if there is such a match. Otherwise each size comes from the first tensor that has it,
// and a tensor whose axes do not line up with its pattern is left out.
Match closest_match(const Schema& schema, const Call& call);
// The sizes of the schema's `dimensions`, with T1, T2, ... for the axes of T. If the tensors
// disagree, those of the first alone. Empty if even that one does not match.
std::optional<Named<int64_t>> dimensions_in(const Schema& schema, const Call& call);

}  // namespace opsieve
