#include "adapters/sim/numbers.h"

#include <array>
#include <bit>
#include <cmath>
#include <cstring>

namespace opsieve::sim {
namespace {

constexpr uint32_t kSignBit = 0x80000000;
constexpr uint32_t kInfinityBits = 0x7f800000;
constexpr uint16_t kNaN16 = 0x7fff;
// The difference of f32's and f16's exponent biases, in place.
constexpr uint32_t kRebias = (127 - 15) << 23;

uint32_t bits(float value) { return std::bit_cast<uint32_t>(value); }
float number(uint32_t pattern) { return std::bit_cast<float>(pattern); }

float from_f16(uint16_t half) {
  const uint32_t size = half & 0x7fff;
  const uint32_t wide = size < 0x400    ? bits(static_cast<float>(half & 0x3ff) * 0x1p-24F)
                        : size < 0x7c00 ? (size << 13) + kRebias
                                        : (size << 13) | kInfinityBits;
  return number(wide | (half & 0x8000U) << 16);
}

uint16_t to_f16(float value) {
  const uint32_t size = bits(value) & ~kSignBit;
  // Beside 0.5, f32 has the spacing of f16's subnormals, so the addition does the rounding.
  const uint32_t subnormal = bits(number(size) + 0.5F) - bits(0.5F);
  const uint32_t normal = (size - kRebias + 0xfff + (size >> 13 & 1)) >> 13;
  const uint32_t half = size < bits(0x1p-14F) ? subnormal : size < bits(65520.0F) ? normal : 0x7c00;
  return size > kInfinityBits ? kNaN16 : half | (bits(value) >> 16 & 0x8000);
}

uint16_t to_bf16(float value) {
  return std::isnan(value) ? kNaN16 : (bits(value) + 0x7fff + (bits(value) >> 16 & 1)) >> 16;
}

float size_of_e4m3fn(int code) {
  if (code == 0x7f) return NAN;
  return code < 8 ? std::ldexp(code, -9) : std::ldexp(8 + code % 8, code / 8 - 10);
}

// A prefix gives the widths of the exponent and the fraction. The exponent's first bit is its sign,
// and stands where the leading 1 of its size would.
float size_of_hifloat8(int code) {
  struct Field {
    int first_code, exponent_bits, fraction_bits;
  };
  if (code == 0x6f) return INFINITY;
  for (const Field f : {Field{0x60, 4, 1}, {0x40, 3, 2}, {0x20, 2, 3}, {0x10, 1, 3}, {8, 0, 3}}) {
    if (code < f.first_code) continue;
    const int steps = 1 << f.fraction_bits;
    const int failing = (1 << f.exponent_bits) / 2;
    const int stored = (code - f.first_code) / steps;
    const int exponent = stored < failing ? failing + stored : -stored;
    return std::ldexp(steps + code % steps, exponent - f.fraction_bits);
  }
  return code == 0 ? 0 : std::ldexp(1, code - 23);
}

std::array<float, 256> table_of(float (*size_of)(int), float at_0x80) {
  std::array<float, 256> table{};
  for (int code = 0; code < 0x80; ++code) {
    table[code] = size_of(code);
    table[code + 0x80] = code == 0 ? at_0x80 : -table[code];
  }
  return table;
}

const std::array<float, 256> kE4m3fn = table_of(size_of_e4m3fn, -0.0F);
const std::array<float, 256> kHifloat8 = table_of(size_of_hifloat8, NAN);

template <class From, class To, class Cast>
void cast_each(const void* from, void* to, int64_t count, Cast cast) {
  for (int64_t i = 0; i < count; ++i) {
    From element;
    std::memcpy(&element, static_cast<const std::byte*>(from) + i * sizeof(From), sizeof(From));
    const To result = cast(element);
    std::memcpy(static_cast<std::byte*>(to) + i * sizeof(To), &result, sizeof(To));
  }
}

void widen_int4(const std::byte* from, float* to, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    const auto high = static_cast<int8_t>(i % 2 == 0 ? from[i / 2] << 4 : from[i / 2]);
    to[i] = static_cast<float>(high >> 4);
  }
}

[[noreturn]] void no_such_cast() { throw Failure{acl::kVectorCoreException, "illegal cast"}; }

}  // namespace

int64_t bits_of(Type type) {
  switch (type) {
    case Type::int4:
    case Type::e2m1:
    case Type::e1m2: return 4;
    case Type::f16:
    case Type::bf16:
    case Type::int16: return 16;
    case Type::f32:
    case Type::int32: return 32;
    case Type::f64:
    case Type::int64: return 64;
    default: return 8;
  }
}

void widen(Type type, const std::byte* from, float* to, int64_t count) {
  const auto each_byte = [&](auto cast) { cast_each<uint8_t, float>(from, to, count, cast); };
  const auto each_pair = [&](auto cast) { cast_each<uint16_t, float>(from, to, count, cast); };
  switch (type) {
    case Type::f32: return cast_each<uint32_t, float>(from, to, count, number);
    case Type::f16: return each_pair([](uint16_t half) { return from_f16(half); });
    case Type::bf16: return each_pair([](uint32_t half) { return number(half << 16); });
    case Type::int8: return each_byte([](uint8_t code) { return static_cast<int8_t>(code); });
    case Type::int4: return widen_int4(from, to, count);
    case Type::e5m2: return each_byte([](uint8_t code) { return from_f16(code << 8); });
    case Type::e4m3fn: return each_byte([](uint8_t code) { return kE4m3fn[code]; });
    case Type::hifloat8: return each_byte([](uint8_t code) { return kHifloat8[code]; });
    default: no_such_cast();
  }
}

void narrow(Type type, const float* from, std::byte* to, int64_t count) {
  const auto to_pairs = [&](auto cast) { cast_each<float, uint16_t>(from, to, count, cast); };
  switch (type) {
    case Type::f16: return to_pairs([](float value) { return to_f16(value); });
    case Type::bf16: return to_pairs([](float value) { return to_bf16(value); });
    case Type::f32:
      return cast_each<float, uint32_t>(
          from, to, count, [](float value) { return std::isnan(value) ? ~kSignBit : bits(value); });
    default: no_such_cast();
  }
}

float round_to_f16(float value) { return from_f16(to_f16(value)); }

float round_away_to_bf16(float value) {
  return std::isnan(value) ? value : number((bits(value) + 0x8000) & 0xffff0000);
}

float chop(float value, int fraction_bits) {
  return std::isnan(value) ? value : number(bits(value) & ~0U << (23 - fraction_bits));
}

}  // namespace opsieve::sim
