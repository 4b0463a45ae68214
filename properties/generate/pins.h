#pragma once

#include "core/condition.h"
#include "properties/catalog.h"
#include "properties/generate/draw.h"

namespace opsieve {

// A generator draws one size at a time, and chance alone hardly ever meets L*M=997. This solves
// the conditions on several sizes, near a case that missed them, and gives one for each size.
Conditions pins_for(const Conditions& where, const Subject& subject, const Case& miss, Draw& draw);

}  // namespace opsieve
