#include "reference/bounds/functions.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "reference/bounds/exact.h"

namespace opsieve::functions {
namespace {

using exact::image;
using exact::kOnlyNaN;
using exact::kOnlyPlusInfinity;
using exact::spanning;

// f64 holds the exponential up to here.
constexpr double kLargestExponent = 709;

// Whether the interval holds a number that may be taken for zero.
bool may_be_zero(const Profile& profile, double low, double high) {
  return low < profile.underflow() && high > -profile.underflow();
}

bool is_power_of_two(double value) {
  int exponent = 0;
  return std::abs(std::frexp(value, &exponent)) == 0.5;
}

// For tanh and erf, which rise from -1 to 1. Their usual formulas subtract numbers near 1, so the
// error is absolute.
Number s_curve(double (*function)(double), double error, const Number& x) {
  const auto over = [&](double low, double high) {
    return spanning(function(low) - error, function(high) + error);
  };
  return image(x, {-1, error}, {1, error}, over);
}

// For sin and cos. The slope is at most 1, and the error of reducing the argument to one period
// grows with the argument.
Number periodic(double (*function)(double), const Profile& profile, const Number& x) {
  return image(x, kOnlyNaN, kOnlyNaN, [&](double, double) {
    const double error = 2 * profile.accuracy.exp * profile.unit();
    const double radius = x.radius + error + 2 * profile.unit() * (std::abs(x.mid) + x.radius);
    return radius < 1 ? Number{function(x.mid), radius} : Number{0, 1 + error};
  });
}

}  // namespace

Number reciprocal(const Profile& profile, const Number& x) {
  return image(x, {0}, {0}, [&](double low, double high) -> Number {
    if (low == 0 && high == 0) return {0, 0, kInfinite | kNeverFinite};
    if (low <= 0 && high >= 0) return {0, HUGE_VAL, kInfinite};
    const auto end = [&](double at, double direction) {
      const double size = std::abs(1 / at);
      const bool is_normal = size >= profile.compute.smallest_normal();
      if (is_normal && low == high && is_power_of_two(at)) return 1 / at;
      const double error = profile.accuracy.rsqrt * profile.unit() * size;
      return 1 / at + direction * (error + (is_normal ? 0 : profile.underflow()));
    };
    // The reciprocal has the operand's sign, even where it underflows.
    Number result = low > 0 ? spanning(std::max(end(high, -1), 0.0), end(low, 1))
                            : spanning(end(high, -1), std::min(end(low, 1), 0.0));
    // A subnormal operand may be flushed to the zero of its sign.
    if (may_be_zero(profile, low, high) ||
        std::abs(result.mid) + result.radius > profile.compute.largest)
      result.flags |= low > 0 ? kPlusInfinity : kMinusInfinity;
    return result;
  });
}

Number sqrt(const Profile& profile, const Number& x) {
  const double error = profile.accuracy.rsqrt * profile.unit();
  return image(x, kOnlyNaN, kOnlyPlusInfinity, [&](double low, double high) {
    if (high <= -profile.underflow()) return kOnlyNaN;
    Number result = spanning(low < profile.underflow() ? 0 : (1 - error) * std::sqrt(low),
                             (1 + error) * std::sqrt(std::max(high, 0.0)));
    if (low < 0) result.flags |= kNaN;
    return result;
  });
}

Number exp(const Profile& profile, const Number& x) {
  const auto end = [&](double at, double direction) {
    if (at > kLargestExponent) return HUGE_VAL;
    if (at < -kLargestExponent && direction < 0) return 0.0;
    at = std::max(at, -kLargestExponent);
    // As 2^(x log2 e), whose argument is rounded.
    const double error = (profile.accuracy.exp + 2 * std::abs(at)) * profile.unit();
    return std::exp(at + direction * error) + direction * profile.underflow();
  };
  return image(x, {0}, kOnlyPlusInfinity, [&](double low, double high) {
    Number result = spanning(std::max(end(low, -1), 0.0), end(high, 1));
    if (result.high() > profile.compute.largest) result.flags |= kPlusInfinity;
    return result;
  });
}

Number log(const Profile& profile, const Number& x) {
  const auto end = [&](double at, double direction) {
    const double value = std::log(at);
    // Fast logarithms keep an absolute error near 1, where the value is small.
    return value + direction * profile.accuracy.exp * profile.unit() * (2 + 2 * std::abs(value));
  };
  return image(x, kOnlyNaN, kOnlyPlusInfinity, [&](double low, double high) {
    // No kernel holds a positive number below the least of f64.
    const double least = std::max(low, std::numeric_limits<double>::denorm_min());
    Number result = high > 0 ? spanning(end(least, -1), end(high, 1)) : exact::kNothing;
    if (may_be_zero(profile, low, high)) result.flags |= kMinusInfinity;
    if (low < 0) result.flags |= kNaN;
    return result;
  });
}

Number tanh(const Profile& profile, const Number& x) {
  return s_curve([](double v) { return std::tanh(v); }, 2 * profile.accuracy.exp * profile.unit(),
                 x);
}

Number erf(const Profile& profile, const Number& x) {
  // The usual polynomial is itself off by 2.5 u of f32.
  return s_curve([](double v) { return std::erf(v); }, 4 * profile.accuracy.exp * profile.unit(),
                 x);
}

Number sin(const Profile& profile, const Number& x) {
  return periodic([](double v) { return std::sin(v); }, profile, x);
}

Number cos(const Profile& profile, const Number& x) {
  return periodic([](double v) { return std::cos(v); }, profile, x);
}

}  // namespace opsieve::functions
