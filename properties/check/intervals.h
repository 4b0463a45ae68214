#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "reference/bounds/allowed.h"
#include "reference/operator.h"

namespace opsieve {

// What a formula says of one output element.
struct Expectation {
  const std::string& output;
  // In row-major order.
  int64_t index;
  // The middle of its interval before the final cast: the result in exact arithmetic, unless the
  // formula has a decision there that may go either way.
  double exact;
  Allowed allowed;
};

// Visits each element of each output once, in no set order. The call must have a meaning.
void each_expectation(const Operator& op, const Call& call, const Target& target,
                      const std::function<void(const Expectation&)>& visit);

}  // namespace opsieve
