#pragma once

#include <poll.h>

#include <span>

namespace opsieve::worker {

// Waking an idle core can take longer than a small case does, so a wait begins awake. Where that
// seldom pays, as when both ends share a core, it is seldom tried.
class SpinWait {
 public:
  // As poll(2).
  void wait(std::span<pollfd> events, int milliseconds);

 private:
  int misses_in_a_row_ = 0;
  int waits_to_sleep_through_ = 0;
};

}  // namespace opsieve::worker
