#pragma once

#include "properties/generate/case_builder.h"
#include "reference/declared/declaration.h"

namespace opsieve::declared {

using Rules = std::vector<const Rule*>;

// A case's choices, before it has sizes or values.
struct Outline {
  // The declaration's, and the limits of the chip that the case aims at.
  Rules rules;
  // Attributes, dtypes, ranks, and which inputs are given.
  Facts facts;
  // Of the inputs that are given.
  Named<const Form*> forms;
  // For each dimension or group that those use, the case's dimensions that it is the product of.
  Named<std::vector<Expression>> axes;
  // The dimensions that stand for something else.
  Named<const Extent*> stand_ins;

  // In the case's own dimensions.
  Expression spell(const Extent& extent) const;
  std::vector<Expression> spell(const Form& form) const;
  // With those of the sizes.
  Facts facts_with(const Named<int64_t>& sizes) const;
};

// These throw InputError, naming a constraint, if they cannot meet it.
Outline draw_outline(const Declaration& d, CaseBuilder& s);
// Gives the builder its dimensions. `extras` share the room with them.
void draw_sizes(const Declaration& d, const Outline& outline, std::vector<Dim> extras,
                CaseBuilder& s);

// Null if none is.
const Rule* first_broken(const Rules& rules, const Facts& facts);

}  // namespace opsieve::declared
