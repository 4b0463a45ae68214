#pragma once

#include "core/case.h"
#include "core/schema.h"

namespace opsieve {

// Gives names to the extents of a case that has only numbers, as a hand-written one may, so that
// it can be shrunk. The shapes stay as they are. Names come from the schema where it has them;
// of the others, equal extents share one.
Case with_named_dims(Case c, const Schema& schema);

}  // namespace opsieve
