#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/case.h"
#include "core/schema.h"

namespace opsieve {

// A way to make a call that is like another but for one thing. A kernel that keeps something
// between calls, under a key that leaves that thing out, goes wrong on the second of the two.
struct Relation {
  // As "the same call with other values of cos".
  std::string description;
  // Empty where a case has no such relative.
  std::function<std::optional<Case>(const Case&)> of;
};

// The relative with other values in every tensor of data.
Case with_other_values(const Case& c, const Schema& schema);
// Those that suit this case, the likeliest first. They apply to cases like it as well.
std::vector<Relation> relations_for(const Case& c, const Schema& schema);

}  // namespace opsieve
