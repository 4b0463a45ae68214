#pragma once

#include "core/case.h"
#include "core/schema.h"

namespace opsieve {

// `after` is `before` with another attribute or dtype. Where that selects another form of a shape,
// as a layout does, the tensors take the new form and keep their values as far as they can.
// Optional inputs that the new choice rules out are left out.
Case with_shapes_refitted(const Case& before, Case after, const Schema& schema);

}  // namespace opsieve
