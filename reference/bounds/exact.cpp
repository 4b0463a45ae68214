#include "reference/bounds/exact.h"

#include <algorithm>
#include <cmath>

#include "reference/bounds/allowed.h"

namespace opsieve::exact {
namespace {

bool may_be(const Number& x, Flags any) { return (x.flags & any) != 0; }

Number truth(bool may_hold, bool may_fail) {
  return may_hold && may_fail ? kUndecided : Number{may_hold ? 1.0 : 0.0};
}

// `may_hold` and `may_fail` are of the numbers. NaN makes every comparison fail.
Number comparison(const Number& a, const Number& b, bool may_hold, bool may_fail) {
  if (is_only_nan(a) || is_only_nan(b)) return {0};
  return truth(may_hold, may_fail || may_be(a, kNaN) || may_be(b, kNaN));
}

template <class Down, class Up>
Number rounded(const Number& x, Down of_low, Up of_high) {
  return image(x, kOnlyMinusInfinity, kOnlyPlusInfinity,
               [&](double low, double high) { return spanning(of_low(low), of_high(high)); });
}

Number to_integer(const Number& x, DType dtype) {
  const Number whole = truncate(x);
  const bool fits =
      whole.flags == 0 && whole.low() >= lowest_of(dtype) && whole.high() <= highest_of(dtype);
  return fits ? whole : spanning(lowest_of(dtype), highest_of(dtype));
}

Number to_float(const Number& x, DType dtype) {
  const double largest = highest_of(dtype);
  // Past its range, an 8-bit cast saturates or does not, as the hardware likes.
  const auto beyond = [&](double sign) {
    const Number infinite = Number::exactly(dtype == DType::e4m3fn ? NAN : sign * HUGE_VAL);
    return is_float8(dtype) ? either(infinite, {sign * largest}) : infinite;
  };
  return image(x, beyond(-1), beyond(1), [&](double low, double high) {
    const Allowed ends = Allowed::after_cast({x.mid, x.radius}, dtype, Ties::either_way);
    Number result =
        spanning(std::clamp(ends.low, -largest, largest), std::clamp(ends.high, -largest, largest));
    // Less than half a step past the largest value still rounds to it.
    const double limit = largest + step_at(largest, dtype) / 2;
    if (low <= -limit) result = either(result, beyond(-1));
    return high >= limit ? either(result, beyond(1)) : result;
  });
}

}  // namespace

Number spanning(double low, double high) {
  if (!std::isfinite(low) || !std::isfinite(high)) return {0, HUGE_VAL};
  if (low == high) return {low};
  const Number tight{low / 2 + high / 2, high / 2 - low / 2};
  return tight.low() <= low && tight.high() >= high ? tight : Number::between(low, high);
}

Number either(const Number& a, const Number& b) {
  Number result = !a.can_be_finite() ? b
                  : !b.can_be_finite()
                      ? a
                      : spanning(std::min(a.low(), b.low()), std::max(a.high(), b.high()));
  result.flags |= (a.flags | b.flags) & kNonFinite;
  return result;
}

std::optional<double> only_value(const Number& x) {
  if (x.flags == 0) return x.radius == 0 ? std::optional(x.mid) : std::nullopt;
  if (is_only_nan(x)) return NAN;
  const auto [low, high] = ends_of(x);
  return low == high && !may_be(x, kNaN) ? std::optional(low) : std::nullopt;
}

std::pair<double, double> ends_of(const Number& x) {
  double low = x.can_be_finite() ? x.low() : HUGE_VAL;
  double high = x.can_be_finite() ? x.high() : -HUGE_VAL;
  if (may_be(x, kMinusInfinity)) low = -HUGE_VAL;
  if (may_be(x, kPlusInfinity)) high = HUGE_VAL;
  return {low, high};
}

Number negative(const Number& x) {
  const bool has_one_sign = may_be(x, kPlusInfinity) != may_be(x, kMinusInfinity);
  return {-x.mid, x.radius, static_cast<Flags>(x.flags ^ (has_one_sign ? kInfinite : 0))};
}

Number magnitude(const Number& x) {
  return image(x, kOnlyPlusInfinity, kOnlyPlusInfinity, [&](double low, double high) {
    return low < 0 && high > 0 ? spanning(0, std::max(-low, high))
                               : Number{std::abs(x.mid), x.radius};
  });
}

Number maximum(const Number& a, const Number& b) {
  if (is_only_nan(a)) return a;
  if (is_only_nan(b)) return b;
  const Number finite_b = b.can_be_finite() ? Number{b.mid, b.radius} : kNothing;
  Number result = image(a, b, kOnlyPlusInfinity, [&](double low, double high) {
    return image(b, {a.mid, a.radius}, kOnlyPlusInfinity, [&](double b_low, double b_high) {
      if (high <= b_low) return finite_b;
      return b_high <= low ? Number{a.mid, a.radius}
                           : spanning(std::max(low, b_low), std::max(high, b_high));
    });
  });
  result.flags |= b.flags & kNaN;
  return result;
}

Number is_less(const Number& a, const Number& b) {
  const auto [a_low, a_high] = ends_of(a);
  const auto [b_low, b_high] = ends_of(b);
  return comparison(a, b, a_low < b_high, a_high >= b_low);
}

Number is_at_most(const Number& a, const Number& b) {
  const auto [a_low, a_high] = ends_of(a);
  const auto [b_low, b_high] = ends_of(b);
  return comparison(a, b, a_low <= b_high, a_high > b_low);
}

Number is_equal(const Number& a, const Number& b) {
  const auto [a_low, a_high] = ends_of(a);
  const auto [b_low, b_high] = ends_of(b);
  return comparison(a, b, a_low <= b_high && b_low <= a_high, a_high > b_low || b_high > a_low);
}

Number is_nan(const Number& x) { return truth(may_be(x, kNaN), !is_only_nan(x)); }

Number floor(const Number& x) {
  const auto down = [](double value) { return std::floor(value); };
  return rounded(x, down, down);
}

Number truncate(const Number& x) {
  const auto inward = [](double value) { return std::trunc(value); };
  return rounded(x, inward, inward);
}

Number round_to_even(const Number& x) {
  const auto nearest = [](double value) { return std::nearbyint(value); };
  return rounded(x, nearest, nearest);
}

Number round_either_way(const Number& x) {
  return rounded(
      x, [](double low) { return std::ceil(low - 0.5); },
      [](double high) { return std::floor(high + 0.5); });
}

Number cast(const Number& x, DType dtype) {
  if (is_integer(dtype) || dtype == DType::boolean) return to_integer(x, dtype);
  return is_float8(dtype) ? to_float(x, dtype) : either(x, to_float(x, dtype));
}

}  // namespace opsieve::exact
