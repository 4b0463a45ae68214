#pragma once

#include "properties/generate/case_builder.h"
#include "reference/declared/declaration.h"

namespace opsieve::declared {

// Throws InputError, naming a constraint, if this draw cannot meet them all.
void generate(const Declaration& d, CaseBuilder& s);

}  // namespace opsieve::declared
