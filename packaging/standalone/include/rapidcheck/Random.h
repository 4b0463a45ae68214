// Stands in for rapidcheck's header in the wheels alone. conda-forge has rapidcheck only as a
// shared library, which would bring a shared libstdc++ with it.
#pragma once

#include "packaging/standalone/random_stream.h"

namespace rc {
using Random = opsieve::RandomStream;
}
