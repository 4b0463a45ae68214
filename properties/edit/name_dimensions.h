#pragma once

#include "core/case.h"
#include "core/schema.h"

namespace opsieve {

// Names the extents of a case as its operator's generator would, so that conditions apply to it and
// its sizes can be varied one by one. The shapes stay as they are. Of the extents that the schema
// has no name for, equal ones share a name.
Case with_schema_dims(const Case& c, const Schema& schema);
// The same, but only for a case that has no names of its own, as a hand-written one may not.
Case with_named_dims(Case c, const Schema& schema);

}  // namespace opsieve
