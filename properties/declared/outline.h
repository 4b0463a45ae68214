#pragma once

#include "properties/generate/case_builder.h"
#include "reference/declared/declaration.h"

namespace opsieve::declared {

using Rules = std::vector<const Constraint*>;

// A case's choices, before it has sizes or values.
struct Outline {
  // The declaration's, and the limits of the chip that the case aims at.
  Rules rules;
  // Attributes, dtypes, ranks, and which inputs are given.
  Facts facts;
  // Of the inputs that are given.
  Named<const Pattern*> patterns;
  // For each dimension or group that those use.
  Substitution names;

  // With those of the sizes.
  Facts facts_with(const Named<int64_t>& sizes) const;
};

// These throw InputError, naming a constraint, if they cannot meet it.
Outline draw_outline(const Declaration& d, CaseBuilder& s);
// Gives the builder its dimensions. `extras` share the room with them.
void draw_sizes(const Schema& schema, const Outline& outline, std::vector<Dim> extras,
                CaseBuilder& s);

// Null if none is.
const Constraint* first_broken(const Rules& rules, const Facts& facts);

}  // namespace opsieve::declared
