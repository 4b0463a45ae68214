#include "campaign/search/large_case_limiter.h"

#include <algorithm>

namespace opsieve {
namespace {

constexpr int64_t kMostElementsOfACheapCase = 1 << 12;
// No case is too slow, or more than cheap, unless it takes this many times as long as the fastest.
constexpr double kTimesTheFastest = 10;
// A case is too slow if it takes both this long and this share of the operator's time.
constexpr double kSecondsOfASlowCase = 0.5;
constexpr double kShareOfASlowCase = 0.05;
// No size class is worth a case that takes this long, and this many times longer than it need.
constexpr double kSecondsOfALongWait = 10;
constexpr double kTimesItsSize = 100;
constexpr double kMostShareOfAClass = 0.3;
// Where --where allows only large cases, some must be judged.
constexpr int64_t kMostPassedOverInARow = 100;

}  // namespace

double LargeCaseLimiter::expected_seconds(const CaseSize& size) const {
  const Spent* own = by_class_.find(size.size_class);
  const Spent& like = own != nullptr ? *own : on_large_;
  return like.seconds / std::max(like.elements, 1.0) * static_cast<double>(size.elements);
}

bool LargeCaseLimiter::is_cheap(const CaseSize& size, double seconds) const {
  return size.elements <= kMostElementsOfACheapCase &&
         seconds <= kTimesTheFastest * forecast_.fastest();
}

bool LargeCaseLimiter::is_too_slow(const CaseSize& size) const {
  return forecast_.at_most(size) > std::max({kSecondsOfASlowCase, kShareOfASlowCase * allowed_,
                                             kTimesTheFastest * forecast_.fastest()});
}

bool LargeCaseLimiter::is_slow_for_its_size(const CaseSize& size) const {
  const double needed = fastest_for_an_element_ * static_cast<double>(size.elements);
  return forecast_.as_shown(size) > std::max(kSecondsOfALongWait, kTimesItsSize * needed);
}

bool LargeCaseLimiter::has_time_for(const CaseSize& size) const {
  return seconds_ + expected_seconds(size) <= 1.1 * allowed_ && !is_too_slow(size);
}

bool LargeCaseLimiter::admits(const CaseSize& size) {
  const Spent* own = by_class_.find(size.size_class);
  const double spent = own != nullptr ? own->seconds : 0;
  // A class may run a little ahead, so that it is not kept from its first cases.
  const bool is_in_share =
      spent + expected_seconds(size) / 2 <= kMostShareOfAClass * (seconds_ + allowed_ / 10);
  const bool is_admitted = is_cheap(size, forecast_.at_most(size)) ||
                           (is_in_share && has_time_for(size)) ||
                           passed_over_ >= kMostPassedOverInARow;
  passed_over_ = is_admitted ? 0 : passed_over_ + 1;
  return is_admitted;
}

void LargeCaseLimiter::record_answer(const CaseSize& size, double seconds) {
  seconds_ += seconds;
  fastest_for_an_element_ = std::min(fastest_for_an_element_,
                                     seconds / std::max(static_cast<double>(size.elements), 1.0));
  forecast_.record(size, seconds);
  if (is_cheap(size, seconds)) return;
  const auto add_to = [&](Spent& spent) {
    spent.seconds += seconds;
    spent.elements += static_cast<double>(size.elements);
  };
  Spent* own = by_class_.find(size.size_class);
  add_to(own != nullptr ? *own : by_class_.set(size.size_class, {}));
  if (size.elements > kMostElementsOfACheapCase) add_to(on_large_);
}

}  // namespace opsieve
