#pragma once

#include <cmath>
#include <cstdint>

#include "campaign/search/time_forecast.h"
#include "core/util/named.h"

namespace opsieve {

// Keeps one operator's large cases within their share of a timed search. Size classes are drawn by
// estimated cost, but a kernel that loops in Python, or a simulator, is far slower on large ones.
class LargeCaseLimiter {
 public:
  // `seconds` is the operator's part of the whole search.
  explicit LargeCaseLimiter(double seconds) : allowed_(seconds) {}

  // False if the case should be passed over.
  bool admits(const CaseSize& size);
  // Whether the case is expected to end within the operator's time, and not to be too slow.
  bool has_time_for(const CaseSize& size) const;
  // Whether it would take long, and far longer than other cases of as many elements.
  bool is_slow_for_its_size(const CaseSize& size) const;
  void record_answer(const CaseSize& size, double seconds);
  // Time that says nothing of what a size costs.
  void record_other(double seconds) { seconds_ += seconds; }

 private:
  struct Spent {
    double seconds = 0;
    double elements = 0;
  };

  double expected_seconds(const CaseSize& size) const;
  bool is_too_slow(const CaseSize& size) const;
  // Its call costs more than its elements.
  bool is_cheap(const CaseSize& size, double seconds) const;

  double allowed_;
  double seconds_ = 0;
  double fastest_for_an_element_ = HUGE_VAL;
  TimeForecast forecast_;
  Spent on_large_;
  Named<Spent> by_class_;
  int64_t passed_over_ = 0;
};

}  // namespace opsieve
