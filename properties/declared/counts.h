#pragma once

#include "properties/declared/outline.h"

namespace opsieve::declared {

// The name of the dimension that stands for the mean of a list.
std::string mean_of(const std::string& list);
// A dimension for the mean of each list of counts whose sum sizes a tensor, to be drawn with the
// other dimensions.
std::vector<Dim> means_to_draw(const Schema& schema, const Outline& outline);
// The values of every list of counts, within the rules and the run's conditions. Takes the means
// out of the builder, and adds the lists to `facts`. Throws InputError, naming a rule that it
// cannot meet.
Named<Recipe> draw_all_counts(const Schema& schema, const Outline& outline, Facts& facts,
                              CaseBuilder& s);

}  // namespace opsieve::declared
