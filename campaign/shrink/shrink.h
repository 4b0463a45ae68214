#pragma once

#include <functional>

#include "campaign/clock.h"
#include "core/case.h"
#include "core/schema.h"

namespace opsieve {

// The simplest case found that still fails. `fails` holds for `failing`; it may throw InputError
// for a case that cannot be built. If `values_matter`, a smaller case that passes is tried again
// with other values, since few elements make a rounding error a matter of luck.
Case shrink(Case failing, const Schema& schema, const std::function<bool(const Case&)>& fails,
            bool values_matter, const Budget& budget);

}  // namespace opsieve
