#pragma once

#include "core/schema.h"
#include "core/util/json_archive.h"

namespace opsieve {

// As much of a schema as it takes to read, describe and group an operator's findings. A run's
// record holds those of operator files, so that neither the files nor Python are needed for that.
void schema_fields(JsonArchive& io, Schema& schema);

}  // namespace opsieve
