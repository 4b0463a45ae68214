#pragma once

#include <functional>
#include <optional>

#include "core/device.h"
#include "operators/function.h"

namespace opsieve::operators {

// Runs calls in the dialect that an install speaks. It finds that out with small calls of its own,
// just before the first call that depends on it.
class ProbedDialect {
 public:
  using Run = std::function<Outcome(const Call&, const Dialect&)>;

  Outcome run(const Call& call, const Run& run_in);

 private:
  std::optional<Dialect> dialect_;
};

}  // namespace opsieve::operators
