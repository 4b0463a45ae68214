#include "reference/bounds/non_finite.h"

#include <algorithm>
#include <cmath>

namespace opsieve::non_finite {
namespace {

// Some term of a sum is certain to keep it from that infinity.
constexpr Flags kNeverPlusInfinity = 16;
constexpr Flags kNeverMinusInfinity = 32;
// An infinite term has factors so small that a scale may take them to zero.
constexpr Flags kHasSmallFactors = 64;

constexpr Flags kOnlyNaN = kNaN | kNeverFinite;

bool has(Flags flags, Flags any) { return (flags & any) != 0; }

// The least that some of the factors can multiply to.
double least_product(const Profile& profile, std::span<const Number> factors,
                     const Number* left_out = nullptr) {
  double least = 1;
  for (const Number& factor : factors) {
    const double size = std::max(std::abs(factor.mid) - factor.radius, 0.0);
    if (&factor != left_out && factor.can_be_finite() && size < 1)
      least *= size * (least < 1 ? 1 - profile.unit() : 1);
  }
  return least;
}

// The infinities that have a sign which the factors can give.
Flags signed_infinities(std::span<const Number> factors) {
  bool positive = true;
  bool negative = false;
  for (const Number& factor : factors) {
    const bool above = factor.high() > 0 || has(factor.flags, kPlusInfinity);
    const bool below = factor.low() < 0 || has(factor.flags, kMinusInfinity);
    const bool was_positive = positive;
    positive = (was_positive && above) || (negative && below);
    negative = (was_positive && below) || (negative && above);
  }
  return (positive ? kPlusInfinity : 0) | (negative ? kMinusInfinity : 0);
}

// Two sets of factors cannot underflow together unless one of them is small.
bool are_small(const Profile& profile, std::span<const Number> factors) {
  return least_product(profile, factors) < std::sqrt(profile.compute.smallest_normal());
}

}  // namespace

Flags of_term(Flags term) {
  if (!has(term, kNeverFinite)) return term;
  return term | (has(term, kPlusInfinity) ? 0 : kNeverPlusInfinity) |
         (has(term, kMinusInfinity) ? 0 : kNeverMinusInfinity);
}

bool are_certainly_nan(Flags terms) {
  return has(terms, kNeverPlusInfinity) && has(terms, kNeverMinusInfinity);
}

Flags of_negated_terms(Flags terms) {
  const auto swapped = [&](Flags a, Flags b) {
    return (has(terms, a) ? b : 0) | (has(terms, b) ? a : 0);
  };
  return (terms & (kOnlyNaN | kHasSmallFactors)) | swapped(kPlusInfinity, kMinusInfinity) |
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
  const auto may_vanish = [&](const Number* left_out) {
    return least_product(profile, factors, left_out) < profile.compute.smallest_normal();
  };
  Flags any = 0;
  // A factor that the compute type holds cannot overflow alone: that takes a second one above 1.
  int causes = 0;
  for (const Number& factor : factors) {
    if (factor.flags == kOnlyNaN) return kOnlyNaN;
    any |= factor.flags | (has(factor.flags, kInfinite) && may_vanish(&factor) ? kNaN : 0);
    const double size = std::abs(factor.mid) + factor.radius;
    causes += size <= 1 ? 0 : size <= profile.compute.largest ? 1 : 2;
  }
  may_overflow &= causes > 1;
  if (may_overflow && factors.size() > 2 && may_vanish(nullptr)) any |= kNaN;
  return (any & kOnlyNaN) | (may_overflow || has(any, kInfinite) ? signed_infinities(factors) : 0);
}

Flags of_product_in_sum(const Profile& profile, std::span<const Number> factors,
                        bool may_overflow) {
  const Flags flags = of_product(profile, factors, may_overflow);
  return flags | (has(flags, kInfinite) && are_small(profile, factors) ? kHasSmallFactors : 0);
}

Flags of_scaled_sum(const Profile& profile, const lanes::Tally<double>& tally, Flags terms,
                    std::span<const Number> scales, bool may_overflow) {
  if (are_certainly_nan(terms)) return kOnlyNaN;
  Flags of_scales = 0;
  bool may_enlarge = false;
  for (const Number& scale : scales) {
    if (scale.flags == kOnlyNaN) return kOnlyNaN;
    of_scales |= scale.flags;
    may_enlarge |= std::abs(scale.mid) + scale.radius > 1;
  }
  const Flags kept = (terms | of_scales) & kOnlyNaN;
  // Scaled one by one, terms of either sign may become infinite.
  if (has(of_scales, kInfinite) || (may_overflow && may_enlarge)) return kept | kNonFinite;

  // Otherwise every infinity is the unscaled sum's own, and the scales only give it a sign.
  const Flags sum = of_sum(profile, tally, terms);
  if (!has(sum, kInfinite)) return kept | sum;
  const Flags signs = signed_infinities(scales);
  const bool may_vanish = has(terms, kHasSmallFactors) || are_small(profile, scales);
  return kept | (sum & kNaN) | (may_vanish ? kNaN : 0) | (has(signs, kPlusInfinity) ? sum : 0) |
         (has(signs, kMinusInfinity) ? of_negated_terms(sum) : 0);
}

Flags of_factored_terms(Flags terms, bool may_overflow) {
  // In inf * a + inf * b, infinities of both signs give NaN, but inf * (a + b) may give either.
  const bool is_settled = !has(terms, kNaN) && (terms & kInfinite) != kInfinite;
  return is_settled && !may_overflow ? terms : kNonFinite;
}

Flags of_running_mean(const Profile& profile, const lanes::Tally<double>& tally, Flags terms) {
  // The difference of a term and a mean of the other sign may overflow either way.
  const bool has_both_signs =
      tally.size - std::abs(tally.mid) > tally.size * profile.unit() + tally.radius;
  if (has_both_signs && !(tally.size < profile.compute.largest / 2)) return kNonFinite;
  // After a term that overflows, the next step takes an infinity from an infinity.
  return has(terms, kInfinite) && !has(terms, kNeverFinite) ? kNaN : 0;
}

}  // namespace opsieve::non_finite
