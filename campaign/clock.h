#pragma once

#include <atomic>
#include <chrono>

namespace opsieve {

// Set by Ctrl-C. Searching and shrinking stop at the next case, and keep what they have.
inline std::atomic<bool> interrupted{false};

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_ = Clock::now();
};

// Time for one job, from now.
class Budget {
 public:
  explicit Budget(double seconds) : seconds_(seconds) {}

  bool is_spent() const { return interrupted || watch_.seconds() >= seconds_; }
  // A share of what is left.
  Budget part(double share) const { return Budget(share * (seconds_ - watch_.seconds())); }

 private:
  double seconds_;
  Stopwatch watch_;
};

}  // namespace opsieve
