#include "reference/traced/estimate.h"

#include <algorithm>
#include <cmath>

#include "reference/bounds/allowed.h"
#include "reference/bounds/exact.h"

namespace opsieve::traced {
namespace {

// A derived interval is kept if it is narrower than this share of its value, and than this many
// unit roundoffs. The two are the same for f32.
constexpr double kWideShare = 0x1p-6;
constexpr double kWideUnits = 0x1p18;
// A few wide intervals among many narrow ones are not worth the samples.
constexpr size_t kElementsPerWideOne = 16;
// If the samples spread over more than this share of the value, errors no longer grow in proportion
// to the roundings, and no estimate is made.
constexpr double kMostSpread = 0x1p-7;
constexpr double kSpreadsAllowed = 16;
// The least radius of an estimate, in unit roundoffs, since a few samples may agree by chance.
constexpr double kLeastAllowed = 1024;

double typical_of(const std::vector<Number>& numbers) {
  return typical_size(std::ssize(numbers), [&](int64_t i) { return numbers[i]; });
}

}  // namespace

std::vector<size_t> wide_elements(const std::vector<Number>& derived, DType dtype,
                                  const Profile& profile) {
  // A byte of two codes jumps when one of them rounds the other way, and samples may miss that.
  if (is_pair(dtype)) return {};
  const double typical = typical_of(derived);
  const double share = std::min(kWideShare, kWideUnits * profile.unit());
  std::vector<size_t> wide;
  for (size_t i = 0; i < derived.size(); ++i) {
    if ((derived[i].flags & kUndefined) == 0 && is_wider_than(share, derived[i], typical, dtype))
      wide.push_back(i);
  }
  if (wide.size() * kElementsPerWideOne < derived.size()) wide.clear();
  return wide;
}

Estimate::Estimate(const std::vector<size_t>& wide) {
  for (const size_t index : wide) elements_.push_back({index});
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

void Estimate::narrow(std::vector<Number>& derived, const Profile& profile) const {
  for (const auto& [index, centre, spread] : elements_) {
    Number& number = derived[index];
    const double radius =
        std::max(kSpreadsAllowed * spread, kLeastAllowed * profile.unit() * std::abs(centre)) +
        kLeastAllowed * profile.underflow();
    const double low = std::max(centre - radius, number.low());
    const double high = std::min(centre + radius, number.high());
    if (low > high || (low == number.low() && high == number.high())) continue;
    number = exact::spanning(low, high);
    number.flags = kEstimated;
  }
}

}  // namespace opsieve::traced
