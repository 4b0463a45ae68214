#pragma once

#include <cstdint>

#include "reference/operator.h"

namespace opsieve {

// Of every byte of the inputs' storages.
uint64_t digest_of_inputs(const Call& call);

// Of the values that each output element may have. Where two agree, so do the verdicts on any
// answer. The order in which the formula visits the elements plays no part.
uint64_t digest_of_allowed(const Operator& op, const Call& call, const ProfileChoice& choice);

}  // namespace opsieve
