#pragma once

#include <memory>

#include "reference/declared/declaration.h"
#include "reference/operator.h"
#include "reference/traced/tracer.h"

namespace opsieve::declared {

// Its contract is the declaration, and its formula the golden.
Operator operator_of(const std::shared_ptr<const Declaration>& declaration,
                     const std::shared_ptr<const traced::Tracer>& tracer);

}  // namespace opsieve::declared
