#include "campaign/search/large_case_limiter.h"

#include <algorithm>

namespace opsieve {
namespace {

// Up to this size, the call costs more than its elements.
constexpr int64_t kAlwaysAdmitted = 1 << 12;
constexpr double kMostShareOfAClass = 0.3;
// Where --where allows only large cases, some must be judged.
constexpr int64_t kMostPassedOverInARow = 100;

}  // namespace

double LargeCaseLimiter::expected_seconds(std::string_view size_class, int64_t elements) const {
  const Spent* own = by_class_.find(size_class);
  const Spent& like = own != nullptr ? *own : on_large_;
  return like.seconds / std::max(like.elements, 1.0) * static_cast<double>(elements);
}

bool LargeCaseLimiter::has_time_for(std::string_view size_class, int64_t elements) const {
  return seconds_ + expected_seconds(size_class, elements) <= 1.1 * allowed_;
}

bool LargeCaseLimiter::admits(std::string_view size_class, int64_t elements) {
  const Spent* own = by_class_.find(size_class);
  const double expected = expected_seconds(size_class, elements);
  const double spent = own != nullptr ? own->seconds : 0;
  // A class may run a little ahead, so that it is not kept from its first cases.
  const bool is_in_share = spent + expected / 2 <= kMostShareOfAClass * (seconds_ + allowed_ / 10);
  const bool is_admitted = elements <= kAlwaysAdmitted ||
                           (is_in_share && has_time_for(size_class, elements)) ||
                           passed_over_ >= kMostPassedOverInARow;
  passed_over_ = is_admitted ? 0 : passed_over_ + 1;
  return is_admitted;
}

void LargeCaseLimiter::record(std::string_view size_class, int64_t elements, double seconds) {
  seconds_ += seconds;
  if (elements <= kAlwaysAdmitted) return;
  if (!by_class_.contains(size_class)) by_class_.set(size_class, {});
  for (Spent* spent : {&by_class_.at(size_class), &on_large_}) {
    spent->seconds += seconds;
    spent->elements += static_cast<double>(elements);
  }
}

}  // namespace opsieve
