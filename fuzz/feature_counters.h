#pragma once

#include "properties/check/judge.h"

namespace opsieve {

// Shows libFuzzer what kind of case this was, as if that were coverage: each choice and each range
// and alignment of a size, with the dtype and the result. A device that cannot be instrumented has
// no other guidance.
void count_features(const Case& c, const Schema& schema, const Verdict& verdict);

}  // namespace opsieve
