#pragma once

#include <vector>

#include "properties/declared/outline.h"

namespace opsieve::declared {

// Sizes are drawn as if one tensor had all of them. But in a matrix product or in attention, no
// tensor has, and a case whose M * K * N is in the millions is still less than two tiles each way.
// For such an operator, this lets all sizes grow together from their least, while the tensors have
// room.
void grow_within_tensors(const Schema& schema, const Outline& outline, const std::vector<Dim>& dims,
                         CaseBuilder& s);

}  // namespace opsieve::declared
