#include "reference/bounds/non_finite.h"

#include <algorithm>
#include <cmath>

namespace opsieve::non_finite {
namespace {

// Some term of a sum is certain to keep it from that infinity.
constexpr Flags kNeverPlusInfinity = 16;
constexpr Flags kNeverMinusInfinity = 32;

constexpr Flags kOnlyNaN = kNaN | kNeverFinite;

bool has(Flags flags, Flags any) { return (flags & any) != 0; }

}  // namespace

Flags of_term(Flags term) {
  if (!has(term, kNeverFinite)) return term;
  return term | (has(term, kPlusInfinity) ? 0 : kNeverPlusInfinity) |
         (has(term, kMinusInfinity) ? 0 : kNeverMinusInfinity);
}

Flags of_negated_terms(Flags terms) {
  const auto swapped = [&](Flags a, Flags b) {
    return (has(terms, a) ? b : 0) | (has(terms, b) ? a : 0);
  };
  return (terms & kOnlyNaN) | swapped(kPlusInfinity, kMinusInfinity) |
         swapped(kNeverPlusInfinity, kNeverMinusInfinity);
}

Flags of_sum(const Profile& profile, const lanes::Tally<double>& tally, Flags terms) {
  // The terms of one sign add up to at most half of size + radius + mid, give or take the
  // rounding of those three.
  const double additions = std::max(tally.count - 1, 0.0);
  const double margin = 1 + profile.growth(additions);
  const auto may_overflow = [&](double sign) {
    const double part = (tally.size + tally.radius + sign * tally.mid) / 2;
    return !((part + additions * 0x1p-50 * tally.size) * margin <= profile.compute.largest);
  };
  const bool plus = has(terms, kPlusInfinity) || may_overflow(1);
  const bool minus = has(terms, kMinusInfinity) || may_overflow(-1);
  return (terms & kOnlyNaN) | (plus && minus ? kNaN : 0) |
         (plus && !has(terms, kNeverPlusInfinity) ? kPlusInfinity : 0) |
         (minus && !has(terms, kNeverMinusInfinity) ? kMinusInfinity : 0);
}

Flags of_product(const Profile& profile, std::span<const Number> factors, bool may_overflow) {
  Flags any = 0;
  bool positive = true;
  bool negative = false;
  // The least that some of the factors can multiply to.
  double least = 1;
  for (const Number& factor : factors) {
    if (factor.flags == kOnlyNaN) return kOnlyNaN;
    any |= factor.flags;
    const bool above = factor.high() > 0 || has(factor.flags, kPlusInfinity);
    const bool below = factor.low() < 0 || has(factor.flags, kMinusInfinity);
    const bool was_positive = positive;
    positive = (was_positive && above) || (negative && below);
    negative = (was_positive && below) || (negative && above);
    if (factor.can_be_finite()) {
      least *= std::clamp(std::abs(factor.mid) - factor.radius, 0.0, 1.0) * (1 - profile.unit());
    }
  }
  if (!may_overflow && !has(any, kInfinite)) return any & kOnlyNaN;
  return (any & kOnlyNaN) | (positive ? kPlusInfinity : 0) | (negative ? kMinusInfinity : 0) |
         (least < profile.compute.smallest_normal() ? kNaN : 0);
}

Flags of_scaled_sum(Flags terms, std::span<const Number> scales, bool may_overflow) {
  if (has(terms, kNeverPlusInfinity) && has(terms, kNeverMinusInfinity)) return kOnlyNaN;
  Flags any = terms;
  for (const Number& scale : scales) {
    if (scale.flags == kOnlyNaN) return kOnlyNaN;
    any |= scale.flags;
  }
  return (any & kOnlyNaN) | (may_overflow || has(any, kInfinite) ? kNonFinite : 0);
}

}  // namespace opsieve::non_finite
