#pragma once

#include "core/case.h"
#include "core/schema.h"

namespace opsieve::importing {

// Names the extents of a case that has a meaning as its operator's generator would, so that
// conditions apply to it and its sizes can be varied one by one. The shapes stay as they are.
Case with_schema_dims(Case c, const Schema& schema);

}  // namespace opsieve::importing
