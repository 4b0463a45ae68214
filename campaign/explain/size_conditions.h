#pragma once

#include "campaign/explain/explain.h"

namespace opsieve {

// Adds what the sizes must be: thresholds and residues, of dimensions, of their products and sums,
// and of bytes. A condition on the dtype goes if a size in bytes accounts for it.
void add_size_conditions(const Case& minimal, const Schema& schema,
                         const FailurePredicate& shows_bug, const Budget& budget,
                         Conditions& conditions);

}  // namespace opsieve
