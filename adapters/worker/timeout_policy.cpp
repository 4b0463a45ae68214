#include "adapters/worker/timeout_policy.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace opsieve::worker {
namespace {

// A kernel that is compiled on its first call usually takes 20 s.
constexpr double kCompileSeconds = 25;
constexpr double kOrdinarySeconds = 2;
constexpr double kBriefSeconds = 0.1;
// 10 MB a second is allowed to any kernel. One that has been slower on smaller calls is allowed
// its own rate, down to that of a Python loop over the elements.
constexpr double kSecondsPerByte = 1e-7;
constexpr double kMostSecondsPerByte = 2e-5;

int size_class(int64_t bytes) { return static_cast<int>(std::bit_width<uint64_t>(bytes)); }

}  // namespace

double TimeoutPolicy::slowest_like(int64_t bytes) const {
  const int own = size_class(bytes);
  const auto size = static_cast<double>(bytes);
  double slowest = 0;
  double scaled_up = 0;
  for (int smaller = 0; smaller <= own; ++smaller) {
    if (slowest_warm_[smaller] == 0) continue;
    slowest = std::max(slowest, slowest_warm_[smaller]);
    scaled_up = std::ldexp(slowest_warm_[smaller], own - smaller);
  }
  return std::max(
      {slowest, std::min(scaled_up, size * kMostSecondsPerByte), size * kSecondsPerByte});
}

TimeoutPolicy::Limits TimeoutPolicy::limits(int64_t bytes, bool is_cold) const {
  const double warm = slowest_like(bytes);
  const double cold = warm + slowest_cold_.value_or(0);
  Limits limits{};
  if (has_hung_) {
    limits = {kBriefSeconds + 2 * (is_cold ? cold : warm), 2 * kBriefSeconds + 3 * cold};
  } else {
    const bool is_wary = !slowest_cold_ || has_stalled_;
    limits = {(is_wary ? kCompileSeconds : kOrdinarySeconds) + 2 * cold,
              longest_.value_or(kCompileSeconds + 4 * cold)};
  }
  if (!longest_) return limits;
  return {std::min(limits.first, *longest_ / 2), std::min(limits.second, *longest_)};
}

void TimeoutPolicy::note_answer(int64_t bytes, bool is_cold, double seconds) {
  if (is_cold) {
    slowest_cold_ = std::max(slowest_cold_.value_or(0), seconds - slowest_like(bytes));
  } else {
    double& slowest = slowest_warm_[size_class(bytes)];
    slowest = std::max(slowest, seconds);
  }
}

bool TimeoutPolicy::note_stall() {
  const bool had_long_limit = has_stalled_ && !has_hung_;
  has_stalled_ = true;
  return had_long_limit;
}

}  // namespace opsieve::worker
