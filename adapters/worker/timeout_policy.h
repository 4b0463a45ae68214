#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace opsieve::worker {

// How long to wait for one operator of one device, from what its calls have taken. A call is
// "cold" if its worker has not yet answered that operator, and so may have to compile it.
class TimeoutPolicy {
 public:
  // A call that exceeds the first is tried again in a new worker.
  struct Limits {
    double first;
    double second;
  };

  // `longest` replaces the default for the second limit, and caps both.
  explicit TimeoutPolicy(std::optional<double> longest) : longest_(longest) {}

  Limits limits(int64_t bytes, bool is_cold) const;

  void note_answer(int64_t bytes, bool is_cold, double seconds);
  // A call got no answer at first, and a quick one when tried again. Returns whether that is now
  // beyond excuse: the first time, the machine may have been busy.
  bool note_stall();
  // Once one call has outlasted the long limit, others are not given as long, so that the hang
  // can be shrunk and the search can go on.
  void note_hang() { has_hung_ = true; }
  bool has_hung() const { return has_hung_; }

 private:
  double slowest_like(int64_t bytes) const;

  std::optional<double> longest_;
  // By the logarithm of a call's bytes.
  std::array<double, 64> slowest_warm_{};
  std::optional<double> slowest_cold_;
  bool has_stalled_ = false;
  bool has_hung_ = false;
};

}  // namespace opsieve::worker
