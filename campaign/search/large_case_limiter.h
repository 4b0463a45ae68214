#pragma once

#include <cstdint>
#include <string_view>

#include "core/util/named.h"

namespace opsieve {

// Keeps one operator's large cases within their share of a timed search. Size classes are drawn by
// estimated cost, but a kernel that loops in Python, or a simulator, is far slower on large ones.
class LargeCaseLimiter {
 public:
  // `seconds` is the operator's part of the whole search.
  explicit LargeCaseLimiter(double seconds) : allowed_(seconds) {}

  // False if the case should be passed over.
  bool admits(std::string_view size_class, int64_t elements);
  // Whether the case is expected to end within the operator's time.
  bool has_time_for(std::string_view size_class, int64_t elements) const;
  void record(std::string_view size_class, int64_t elements, double seconds);

 private:
  struct Spent {
    double seconds = 0;
    double elements = 0;
  };

  double expected_seconds(std::string_view size_class, int64_t elements) const;

  double allowed_;
  double seconds_ = 0;
  Spent on_large_;
  Named<Spent> by_class_;
  int64_t passed_over_ = 0;
};

}  // namespace opsieve
