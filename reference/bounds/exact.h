#pragma once

#include <limits>
#include <optional>
#include <utility>

#include "core/dtype.h"
#include "reference/bounds/bounded.h"

// The primitives that add no error of their own, one number at a time. Where the bounds cannot
// decide between two results, both are allowed. A truth value is 0, 1, or anything between.
namespace opsieve::exact {

// No value at all, and every value.
inline constexpr Number kNothing{0, 0, kNeverFinite};
inline constexpr Number kAnything{0, std::numeric_limits<double>::infinity(), kNonFinite};
inline constexpr Number kUndecided{0.5, 0.5};
inline constexpr Number kOnlyNaN{0, 0, kNaN | kNeverFinite};
inline constexpr Number kOnlyPlusInfinity{0, 0, kPlusInfinity | kNeverFinite};
inline constexpr Number kOnlyMinusInfinity{0, 0, kMinusInfinity | kNeverFinite};

inline bool is_only_nan(const Number& x) {
  return !x.can_be_finite() && (x.flags & kInfinite) == 0;
}

// Its ends are `low` and `high` themselves where f64 allows, so that whole numbers stay whole.
Number spanning(double low, double high);
Number either(const Number& a, const Number& b);
// The one value that it has, if it has only one.
std::optional<double> only_value(const Number& x);

// The least and greatest values, infinities included. Low is above high if it is always NaN.
std::pair<double, double> ends_of(const Number& x);

Number negative(const Number& x);
Number magnitude(const Number& x);
// Keeps NaN.
Number maximum(const Number& a, const Number& b);

Number is_less(const Number& a, const Number& b);
Number is_at_most(const Number& a, const Number& b);
Number is_equal(const Number& a, const Number& b);
Number is_nan(const Number& x);

Number floor(const Number& x);
Number truncate(const Number& x);
Number round_to_even(const Number& x);
Number round_either_way(const Number& x);
// A cast inside a formula. A kernel that is more precise may leave out one to f32, f16 or bf16. One
// to an integer dtype that cannot hold the value may give any integer.
Number cast(const Number& x, DType dtype);

// The function's values over x: `of_interval` gives those from low to high.
template <class OfInterval>
Number image(const Number& x, const Number& at_minus_infinity, const Number& at_plus_infinity,
             OfInterval of_interval) {
  Number result = x.can_be_finite() ? of_interval(x.low(), x.high()) : kNothing;
  if ((x.flags & kMinusInfinity) != 0) result = either(result, at_minus_infinity);
  if ((x.flags & kPlusInfinity) != 0) result = either(result, at_plus_infinity);
  result.flags |= x.flags & kNaN;
  return result;
}

}  // namespace opsieve::exact
