#include "operators/dialect.h"

namespace opsieve::operators {

Call clamp_probe() {
  constexpr int64_t kWidth = 512;
  const auto ones = [](int64_t width) {
    return Tensor::of(DType::f32, {1, width}, std::vector<double>(width, 1));
  };
  return {.op = std::string(kClampedOperator),
          .inputs = {{"grad_y", ones(kWidth)}, {"x", ones(2 * kWidth)}},
          .attributes = {{"clamp_limit", {}}},
          .outputs = {{"grad_x", {DType::f32, {1, 2 * kWidth}}}}};
}

Outcome ProbedDialect::run(const Call& call, const Run& run_in) {
  using Status = Outcome::Status;
  if (!dialect_ && call.op == kClampedOperator) {
    // 0 comes first: a CANN that takes it also takes -1, and clamps there.
    for (const Dialect candidate : {Dialect{0}, Dialect{-1}}) {
      Outcome outcome = run_in(clamp_probe(), candidate);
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
