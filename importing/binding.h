#pragma once

#include "importing/conventions.h"

namespace opsieve::importing {

// Gives the entry's arguments their names. Throws InputError, saying why it cannot be used.
BoundCall bind(const Entry& entry, const Convention& convention, const Subject& subject);

}  // namespace opsieve::importing
