#include "adapters/ascendc/machine/vector/numbers.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace opsieve::ascendc {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

// A sign, an exponent and a fraction. The codes are without the sign.
struct Format {
  int fraction_bits;
  int bias;
  uint64_t largest;
  uint64_t infinity;  // What an overflow gives.
  uint64_t nan;
};

constexpr Format format_of(Type type) {
  switch (type) {
    case Type::kE2M1: return {1, 1, 7, 7, 0};
    case Type::kE1M2: return {2, 1, 7, 7, 0};
    case Type::kE4M3: return {3, 7, 0x7e, 0x7f, 0x7f};
    case Type::kE5M2: return {2, 15, 0x7b, 0x7c, 0x7f};
    case Type::kHalf: return {10, 15, 0x7bff, 0x7c00, 0x7fff};
    case Type::kBfloat16: return {7, 127, 0x7f7f, 0x7f80, 0x7fff};
    default: return {23, 127, 0x7f7fffff, 0x7f800000, 0x7fffffff};
  }
}

// A prefix gives the width of the exponent, and the fraction has the bits that are left.
double from_hifloat8(uint64_t bits) {
  const int code = static_cast<int>(bits & 0x7f);
  const double sign = (bits & 0x80) != 0 ? -1 : 1;
  if (code == 0) return sign < 0 ? kNaN : 0;
  if (code == 0x6f) return sign * kInfinity;
  if (code < 8) return std::ldexp(sign, code - 23);
  constexpr int kExponentBits[] = {0, 1, 2, 2, 3, 3, 4, 4};
  const int width = kExponentBits[code >> 4];
  const int fraction_bits = width <= 2 ? 3 : 5 - width;
  const double significand = 1 + std::ldexp(code % (1 << fraction_bits), -fraction_bits);
  if (width == 0) return sign * significand;
  const int field = (code >> fraction_bits) % (1 << width);
  const int leading = 1 << (width - 1);
  const int magnitude = leading + field % leading;
  return std::ldexp(sign * significand, field >= leading ? -magnitude : magnitude);
}

// To nearest, with ties away from zero.
uint64_t to_hifloat8(double value, bool saturates) {
  if (std::isnan(value)) return saturates ? 0 : 0x80;
  const uint64_t sign = value < 0 ? 0x80 : 0;
  const double size = std::abs(value);
  if (size >= 40960) return sign | (saturates ? 0x6e : 0x6f);
  uint64_t best = 0;
  double nearest = 0;
  for (uint64_t code = 1; code < 128; ++code) {
    const double candidate = from_hifloat8(code);
    const double gain = std::abs(nearest - size) - std::abs(candidate - size);
    if (gain < 0 || (gain == 0 && candidate < nearest)) continue;
    best = code;
    nearest = candidate;
  }
  return best == 0 ? 0 : sign | best;
}

uint64_t to_floating(Type type, double value, Rounding rounding, bool saturates) {
  if (type == Type::kDouble) return std::bit_cast<uint64_t>(value);
  if (type == Type::kHifloat8) return to_hifloat8(value, saturates);
  if (type == Type::kE8M0) {
    return std::isnan(value) ? 0xff : std::clamp(std::ilogb(value), -127, 127) + 127;
  }
  const Format format = format_of(type);
  if (std::isnan(value)) return saturates ? 0 : format.nan;
  const bool negative = std::signbit(value);
  const uint64_t sign = uint64_t{negative} << (bits_of(type) - 1);
  if (std::isinf(value)) return sign | (saturates ? format.largest : format.infinity);
  const int exponent = std::max(value == 0 ? -1022 : std::ilogb(value), 1 - format.bias);
  const double steps = round_to_whole(std::ldexp(value, format.fraction_bits - exponent), rounding);
  const uint64_t code =
      (static_cast<uint64_t>(exponent + format.bias - 1) << format.fraction_bits) +
      static_cast<uint64_t>(std::abs(steps));
  if (code <= format.largest) return sign | code;
  const bool stays_finite = saturates || rounding == Rounding::kZero ||
                            rounding == Rounding::kOdd ||
                            rounding == (negative ? Rounding::kCeil : Rounding::kFloor);
  return sign | (stays_finite ? format.largest : format.infinity);
}

uint64_t to_integer(Type type, Int128 value, bool saturates) {
  const int bits = bits_of(type);
  const Int128 span = Int128{1} << bits;
  const Int128 lowest = is_unsigned(type) ? 0 : -span / 2;
  if (saturates) value = std::clamp(value, lowest, lowest + span - 1);
  return static_cast<uint64_t>(value & (span - 1));
}

uint64_t from_real(Type type, double value, Rounding rounding, bool saturates) {
  if (is_floating(type)) return to_floating(type, value, rounding, saturates);
  if (std::isnan(value)) return 0;
  const double whole = std::clamp(round_to_whole(value, rounding), -0x1p126, 0x1p126);
  return to_integer(type, static_cast<Int128>(whole), saturates || std::isinf(value));
}

// The bits that a double has no room for leave a sticky bit, so a later rounding is still right.
double to_double_for_rounding(Int128 value) {
  auto size = static_cast<uint64_t>(value < 0 ? -value : value);
  if (size >> 53 != 0) size = (size & ~uint64_t{0x7ff}) | ((size & 0x7ff) != 0 ? 0x800 : 0);
  return value < 0 ? -static_cast<double>(size) : static_cast<double>(size);
}

// These three have no branches, so that their loops are vectorised.
float half_to_float(uint32_t bits) {
  const uint32_t size = (bits & 0x7fff) << 13;
  const uint32_t normal = size + (size >= 0x0f800000 ? 0x70000000 : 0x38000000);
  const float subnormal = std::bit_cast<float>(size + 0x38800000) - 0x1p-14f;
  const uint32_t result = size < 0x00800000 ? std::bit_cast<uint32_t>(subnormal) : normal;
  return std::bit_cast<float>(result | (bits & 0x8000) << 16);
}

uint16_t float_to_half(float value) {
  const auto bits = std::bit_cast<int32_t>(value);
  const int32_t size = bits & 0x7fffffff;
  const auto normal = static_cast<int32_t>((size - 0x37fff001u + ((size >> 13) & 1)) >> 13);
  // The sum has the spacing of half's subnormals.
  const int32_t subnormal = std::bit_cast<int32_t>(std::abs(value) + 0.5f) - 0x3f000000;
  const int32_t special = size > 0x7f800000 ? 0x7fff : 0x7c00;
  const int32_t finite = size < 0x38800000 ? subnormal : normal;
  return static_cast<uint16_t>((size >= 0x47800000 ? special : finite) | ((bits >> 16) & 0x8000));
}

uint16_t float_to_bfloat16(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  const uint32_t rounded = (bits + 0x7fff + ((bits >> 16) & 1)) >> 16;
  return static_cast<uint16_t>((bits & 0x7fffffff) > 0x7f800000 ? 0x7fff : rounded);
}

}  // namespace

double round_to_whole(double value, Rounding rounding) {
  switch (rounding) {
    case Rounding::kFloor: return std::floor(value);
    case Rounding::kCeil: return std::ceil(value);
    case Rounding::kZero: return std::trunc(value);
    case Rounding::kAway:
    case Rounding::kHybrid: return std::round(value);
    case Rounding::kOdd: {
      const double below = std::floor(value);
      return below == value || std::fmod(below, 2) != 0 ? below : below + 1;
    }
    default: return std::nearbyint(value);
  }
}

double decode(Type type, uint64_t bits) {
  switch (type) {
    case Type::kFloat: return std::bit_cast<float>(static_cast<uint32_t>(bits));
    case Type::kHalf: return half_to_float(bits);
    case Type::kBfloat16: return std::bit_cast<float>(static_cast<uint32_t>(bits << 16));
    case Type::kDouble: return std::bit_cast<double>(bits);
    case Type::kHifloat8: return from_hifloat8(bits);
    case Type::kE8M0: return bits == 0xff ? kNaN : std::ldexp(1.0, static_cast<int>(bits) - 127);
    default: break;
  }
  if (!is_floating(type)) return static_cast<double>(integer_of(type, bits));
  const Format format = format_of(type);
  const uint64_t sign_bit = uint64_t{1} << (bits_of(type) - 1);
  const double sign = (bits & sign_bit) != 0 ? -1 : 1;
  const uint64_t code = bits & (sign_bit - 1);
  if (code > format.largest) {
    return code == format.infinity && code != format.nan ? sign * kInfinity : kNaN;
  }
  const int field = std::max(static_cast<int>(code >> format.fraction_bits), 1);
  const uint64_t steps = code - (static_cast<uint64_t>(field - 1) << format.fraction_bits);
  return sign * std::ldexp(static_cast<double>(steps), field - format.bias - format.fraction_bits);
}

uint64_t encode(Type type, double value, Rounding rounding) {
  if (type == Type::kFloat && rounding <= Rounding::kEven) {
    return std::bit_cast<uint32_t>(static_cast<float>(value));
  }
  return from_real(type, value, rounding, !is_floating(type));
}

uint64_t convert(Type to, Type from, uint64_t bits, Rounding rounding, bool saturates) {
  if (is_floating(from)) return from_real(to, decode(from, bits), rounding, saturates);
  const Int128 value = integer_of(from, bits);
  if (!is_floating(to)) return to_integer(to, value, saturates);
  if (to == Type::kDouble) return std::bit_cast<uint64_t>(static_cast<double>(value));
  return to_floating(to, to_double_for_rounding(value), rounding, saturates);
}

uint64_t nth_term(Type type, uint64_t first, uint64_t step, int64_t index) {
  if (!is_floating(type)) return first + index * step;
  return encode(type, decode(type, first) + static_cast<double>(index) * decode(type, step));
}

void widen(Type type, const uint8_t* data, float* values, int count) {
  const auto* codes = reinterpret_cast<const uint16_t*>(data);
  if (type == Type::kHalf) {
    for (int i = 0; i < count; ++i) values[i] = half_to_float(codes[i]);
  } else if (type == Type::kBfloat16) {
    for (int i = 0; i < count; ++i) values[i] = std::bit_cast<float>(uint32_t{codes[i]} << 16);
  } else {
    std::memcpy(values, data, count * sizeof(float));
  }
}

void narrow(Type type, const float* values, uint8_t* data, int count) {
  auto* codes = reinterpret_cast<uint16_t*>(data);
  if (type == Type::kHalf) {
    for (int i = 0; i < count; ++i) codes[i] = float_to_half(values[i]);
  } else if (type == Type::kBfloat16) {
    for (int i = 0; i < count; ++i) codes[i] = float_to_bfloat16(values[i]);
  } else {
    std::memcpy(data, values, count * sizeof(float));
  }
}

}  // namespace opsieve::ascendc
