#pragma once

#include "core/case.h"
#include "core/schema.h"

namespace opsieve {

// After an edit of `before`, moves the lists of lengths along with their limits. Where a block's
// size has changed, each length keeps its number of blocks. Then none is longer than the
// constraints allow. Both cases must have shapes.
Case with_lengths_fitted(Case c, const Case& before, const Schema& schema);

// With one element of a list of counts changed.
Case with_count(Case c, const std::string& list, size_t index, int64_t count);

}  // namespace opsieve
