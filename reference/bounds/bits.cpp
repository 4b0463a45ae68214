#include "reference/bounds/bits.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "reference/bounds/allowed.h"
#include "reference/bounds/exact.h"

namespace opsieve::bits {
namespace {

using exact::spanning;

// Past this, ldexp takes any f64 to zero or infinity.
constexpr double kLargestShift = 4000;

DType integer_like(DType dtype) {
  constexpr std::array kBySize = {DType::uint8, DType::int16, DType::int32, DType::int64};
  return kBySize.at(std::countr_zero(static_cast<unsigned>(size_of(dtype))));
}

double pattern_at(double value, DType dtype) {
  alignas(8) std::array<std::byte, 8> element{};
  encode(dtype, value, element.data());
  return decode(integer_like(dtype), element.data());
}

}  // namespace

Number pattern_of(const Number& x, DType dtype, bool knows_sign_of_zero) {
  const Number any = spanning(lowest_of(integer_like(dtype)), highest_of(integer_like(dtype)));
  if ((x.flags & kNaN) != 0) return any;
  const auto [least, most] = exact::ends_of(x);
  const bool is_zero = least == 0 && most == 0;
  if (is_zero ? !knows_sign_of_zero : least <= 0 && most >= 0) return any;
  if (is_zero) return {pattern_at(x.mid, dtype)};
  const Allowed ends = Allowed::after_cast({x.mid, x.radius}, dtype, Ties::either_way);
  const auto [low, high] = std::minmax({pattern_at(std::isinf(least) ? least : ends.low, dtype),
                                        pattern_at(std::isinf(most) ? most : ends.high, dtype)});
  // The patterns of hifloat8 are not in the order of its numbers.
  if (dtype == DType::hifloat8 && low != high) return any;
  // f64 cannot hold every pattern of 64 bits.
  const double rounding = dtype == DType::f64 ? 1024 : 0;
  return spanning(low - rounding, high + rounding);
}

Number exponent_of(const Number& x) {
  const Number size = exact::magnitude(x);
  if (size.flags != 0 || !std::isfinite(size.high())) return {0, kLargestShift};
  if (size.high() == 0) return {0};
  const double high = std::ilogb(size.high()) + 1;
  return size.low() > 0 ? spanning(std::ilogb(size.low()) + 1, high)
                        : spanning(-kLargestShift, std::max(high, 0.0));
}

Number scaled(const Profile& profile, const Number& x, const Number& exponent) {
  if (exponent.flags != 0) return exact::kAnything;
  const auto shift = [](double by) {
    return static_cast<int>(std::clamp(by, -kLargestShift, kLargestShift));
  };
  const int least = shift(std::floor(exponent.low()));
  const int most = shift(std::ceil(exponent.high()));
  return exact::image(
      x, exact::kOnlyMinusInfinity, exact::kOnlyPlusInfinity, [&](double low, double high) {
        const double from = std::ldexp(low, low < 0 ? most : least);
        const double to = std::ldexp(high, high < 0 ? least : most);
        const double normal = profile.compute.smallest_normal();
        const bool may_underflow = from < normal && to > -normal && (low != 0 || high != 0);
        const double lost = may_underflow ? profile.underflow() : 0;
        Number result = spanning(from - lost, to + lost);
        if (from < -profile.compute.largest) result.flags |= kMinusInfinity;
        if (to > profile.compute.largest) result.flags |= kPlusInfinity;
        return result;
      });
}

Number floor_of_log2(const Profile& profile, const Number& x, double sign, const Number& usual) {
  if (x.flags != 0 || !(x.low() > 0) || !std::isfinite(x.high())) return usual;
  const auto exactly = [&](double at) -> double {
    const int exponent = std::ilogb(at);
    return sign > 0 ? exponent : -exponent - (at == std::ldexp(1.0, exponent) ? 0 : 1);
  };
  const double top = sign > 0 ? x.high() : x.low();
  // Just short of a whole number, even a correctly rounded logarithm is that number.
  const double logarithm = sign * std::log2(top);
  const double rounded = std::floor(logarithm + 2 * profile.unit() * std::abs(logarithm));
  Number result = spanning(exactly(sign > 0 ? x.low() : x.high()), std::max(exactly(top), rounded));
  result.flags = usual.flags;
  return result;
}

}  // namespace opsieve::bits
