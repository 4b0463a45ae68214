#pragma once

#include "core/call.h"
#include "reference/declared/declaration.h"

namespace opsieve::declared {

// The names of a declaration, bound to one call.
struct Match {
  Facts facts;
  // The axes of each group.
  Named<Shape> groups;

  // Empty if it depends on what is not known, as on counts that have no values yet.
  std::optional<Shape> shape_of(const Form& form) const;
};

// The facts that need no shape to fit: attributes, dtypes, ranks, and the counts that have values.
Facts choices_in(const Declaration& d, const Call& call);
// Adds the list itself, and sum(NAME), min(NAME) and max(NAME).
void add_counts(Facts& facts, const std::string& name, const std::vector<double>& counts);
// Empty if no sizes give the call's shapes.
std::optional<Match> match(const Declaration& d, const Call& call);
// The sizes that the call's shapes give the dimensions, with T1, T2, ... for the axes of T. If the
// tensors disagree, those of the first alone. Empty if even that one is not as declared.
std::optional<Named<int64_t>> dimensions_in(const Declaration& d, const Call& call);
// The first of the chip's limits that the call breaks, or null.
const Rule* first_broken_limit(const Declaration& d, const Call& call, Chip chip);

}  // namespace opsieve::declared
