#include "reference/bounds/allowed.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/util/lists.h"

namespace opsieve {
namespace {

// `outward` is the way that this end of an interval goes on a tie that may go either way.
double cast_end(double value, DType dtype, Ties ties, double outward) {
  if (dtype == DType::f64 || std::isinf(value)) return value;
  // Moving by one place of f64 decides a tie and nothing else.
  if (ties == Ties::either_way) value += outward * std::abs(value) * 0x1p-52;
  if (ties == Ties::away_from_zero) value *= 1 + 0x1p-52;
  return round_to(dtype, value);
}

// A pair of 4-bit floats with a negative zero is read as the pair with a zero.
Allowed as_they_are_read(const Allowed& bytes) {
  if (!(bytes.low <= bytes.high)) return bytes;
  Allowed read = bytes;
  read.low = read.high = round_to(bytes.dtype, bytes.low);
  for (auto byte = static_cast<int>(bytes.low); byte <= bytes.high; ++byte) {
    read.low = std::min(read.low, round_to(bytes.dtype, byte));
    read.high = std::max(read.high, round_to(bytes.dtype, byte));
  }
  return read;
}

}  // namespace

double step_at(double value, DType dtype) {
  return is_float(dtype) || is_float8(dtype) ? spacing_at(dtype, value) : 1;
}

bool is_wider_than(double share, const Number& number, double typical, DType dtype) {
  if (!number.can_be_finite()) return false;
  if (dtype == DType::boolean) return number.low() <= 0 && number.high() >= 1;
  // An interval around zero that only underflow has widened still rejects every ordinary value.
  const FloatFormat inside = format_of(dtype == DType::f64 ? DType::f64 : DType::f32);
  const double least = is_integer(dtype) ? 1 : 1024 * inside.smallest_normal();
  return number.radius > std::max(share * std::max(std::abs(number.mid), typical), least) &&
         !Allowed::after_cast(number, dtype, Ties::to_even).is_sharp();
}

Allowed Allowed::after_cast(const Number& number, DType dtype, Ties ties) {
  const bool is_estimated = (number.flags & kEstimated) != 0;
  if (is_integer(dtype)) {
    const Allowed whole{dtype, std::max(std::ceil(number.low()), lowest_of(dtype)),
                        std::min(std::floor(number.high()), highest_of(dtype)), 0, is_estimated};
    return is_pair(dtype) ? as_they_are_read(whole) : whole;
  }
  return {dtype, cast_end(number.low(), dtype, ties, -1), cast_end(number.high(), dtype, ties, 1),
          static_cast<Flags>(number.flags & ~(kEstimated | kUndefined)), is_estimated};
}

bool Allowed::contains(double value) const {
  if ((flags & Number::exactly(value).flags & kNonFinite) != 0) return true;
  return (flags & kNeverFinite) == 0 && low <= value && value <= high;
}

bool Allowed::is_sharp() const {
  const int others = std::popcount(static_cast<unsigned>(flags & kNonFinite));
  if ((flags & kNeverFinite) != 0) return others <= 2;
  if (low == high) return others <= 1;
  return others == 0 && high - low <= step_at(std::min(std::abs(low), std::abs(high)), dtype);
}

std::string Allowed::describe() const {
  std::vector<std::string> parts;
  const bool has_interval = (flags & kNeverFinite) == 0;
  if (has_interval) {
    // Adding zero turns -0 into 0.
    parts.push_back(format_number(dtype, low + 0.0) +
                    (low == high ? " exactly" : " to " + format_number(dtype, high + 0.0)));
  }
  if ((flags & kMinusInfinity) != 0 && !(has_interval && low == -HUGE_VAL))
    parts.emplace_back("-inf");
  if ((flags & kPlusInfinity) != 0 && !(has_interval && high == HUGE_VAL))
    parts.emplace_back("inf");
  if ((flags & kNaN) != 0) parts.emplace_back("nan");
  return join(parts, ", or ") + (is_estimate ? " (an estimated bound)" : "");
}

Number before_cast(double value, DType dtype) {
  if (std::isnan(value)) return Number::exactly(value);
  if (std::isinf(value)) return {0, HUGE_VAL, value > 0 ? kPlusInfinity : kMinusInfinity};
  return {value, spacing_at(dtype, value) / 2};
}

}  // namespace opsieve
