#include "reference/traced/estimate.h"

#include <algorithm>
#include <cmath>

#include "reference/bounds/allowed.h"
#include "reference/bounds/exact.h"

namespace opsieve::traced {
namespace {

// A derived interval that is narrower than this share of its value is kept.
constexpr double kWideShare = 0x1p-6;
// A few wide intervals among many narrow ones are not worth the samples.
constexpr size_t kElementsPerWideOne = 16;
// Past this share of the value, errors no longer add up in proportion, and samples prove nothing.
constexpr double kMostSpread = 0x1p-8;
constexpr double kSpreadsAllowed = 16;
// In unit roundoffs. A few samples may agree by chance.
constexpr double kLeastAllowed = 1024;

double typical_of(const std::vector<Number>& numbers) {
  return typical_size(std::ssize(numbers), [&](int64_t i) { return numbers[i]; });
}

}  // namespace

Estimate::Estimate(std::vector<Number>& derived, DType dtype) : derived_(&derived) {
  const double typical = typical_of(derived);
  for (size_t i = 0; i < derived.size(); ++i) {
    if (is_wider_than(kWideShare, derived[i], typical, dtype)) elements_.push_back({i});
  }
  if (elements_.size() * kElementsPerWideOne < derived.size()) elements_.clear();
}

void Estimate::add(const std::vector<Number>& sample) {
  const bool is_first = typical_ < 0;
  if (is_first) typical_ = typical_of(sample);
  for (Element& element : elements_) {
    const Number& number = sample[element.index];
    if (is_first) element.centre = number.mid;
    const double distance = std::abs(number.mid - element.centre) + number.radius;
    element.spread = number.flags != 0 ? HUGE_VAL : std::max(element.spread, distance);
  }
  std::erase_if(elements_, [&](const Element& element) {
    return !(element.spread <= kMostSpread * std::max(std::abs(element.centre), typical_));
  });
}

void Estimate::apply(const Profile& profile) {
  for (const auto& [index, centre, spread] : elements_) {
    Number& derived = (*derived_)[index];
    const double radius = std::max(kSpreadsAllowed * spread,
                                   kLeastAllowed * profile.unit() * std::abs(centre)) +
                          kLeastAllowed * profile.underflow();
    const double low = std::max(centre - radius, derived.low());
    const double high = std::min(centre + radius, derived.high());
    if (low > high) continue;
    derived = exact::spanning(low, high);
    derived.flags = kEstimated;
  }
}

}  // namespace opsieve::traced
