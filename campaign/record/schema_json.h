#pragma once

#include "core/schema.h"
#include "core/util/json.h"

// As much of a schema as it takes to read, describe and group an operator's findings. A run's
// record holds those of operator files, so that neither the files nor Python are needed for that.
namespace opsieve {

Json schema_json(const Schema& schema);
// Throws InputError, naming the field.
Schema read_schema(const Field& field);

}  // namespace opsieve
