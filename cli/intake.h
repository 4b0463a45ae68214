#pragma once

#include "cli/arguments.h"
#include "cli/operators.h"
#include "importing/intake.h"

namespace opsieve {

// What `import` and `judge` are to read. Throws InputError.
importing::Intake intake_for(const Arguments& arguments, const Operators& operators);

}  // namespace opsieve
