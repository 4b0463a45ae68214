#include "operators/dialect.h"

#include "operators/built_in.h"

namespace opsieve::operators {

Outcome ProbedDialect::run(const Call& call, const Run& run_in) {
  using Status = Outcome::Status;
  const Function* function = function_of(call.op, Interface::torch);
  if (!dialect_ && function != nullptr && function->dialect_probe != nullptr) {
    // The older comes first: an install that takes it also takes the newer, but misreads it.
    for (const Dialect candidate : {kOlderDialect, kNewerDialect}) {
      Outcome outcome = run_in(function->dialect_probe(), candidate);
      if (outcome.status == Status::refused) continue;
      if (outcome.status != Status::answered && outcome.status != Status::unsupported) {
        return outcome;
      }
      dialect_ = candidate;
      break;
    }
    if (!dialect_) dialect_.emplace();
  }
  return run_in(call, dialect_.value_or(Dialect{}));
}

}  // namespace opsieve::operators
