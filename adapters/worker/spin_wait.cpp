#include "adapters/worker/spin_wait.h"

#include <algorithm>
#include <chrono>

namespace opsieve::worker {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::microseconds kTimeAwake(500);
// The calls of one large case miss too, and say nothing of the next case.
constexpr int kFreeMisses = 2;
constexpr int kMostDoublings = 10;

}  // namespace

void SpinWait::wait(std::span<pollfd> events, int milliseconds) {
  const auto is_ready = [&](int limit) { return poll(events.data(), events.size(), limit) != 0; };
  if (waits_to_sleep_through_ > 0) {
    --waits_to_sleep_through_;
  } else {
    if (is_ready(0)) return;
    for (const auto until = Clock::now() + kTimeAwake; Clock::now() < until;) {
      if (!is_ready(0)) continue;
      // An answer that came while this process was off its core was not worth staying awake for.
      if (Clock::now() < until) misses_in_a_row_ = 0;
      return;
    }
    misses_in_a_row_ = std::min(misses_in_a_row_ + 1, kFreeMisses + kMostDoublings);
    waits_to_sleep_through_ = (1 << std::max(misses_in_a_row_ - kFreeMisses, 0)) - 1;
  }
  is_ready(milliseconds);
}

}  // namespace opsieve::worker
