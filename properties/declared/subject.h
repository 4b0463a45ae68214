#pragma once

#include "properties/catalog.h"
#include "reference/declared/declaration.h"
#include "reference/traced/tracer.h"

namespace opsieve::declared {

// An operator of an operator file, with all that a built-in one has. Throws InputError if no case
// meets its constraints.
Subject subject_of(Declaration declaration, traced::Connect connect,
                   const std::atomic<bool>* cancelled);

}  // namespace opsieve::declared
