// The chip's number formats and rounding modes.
#pragma once

#include <cstdint>

#include "adapters/ascendc/include/kernel/model/instructions.h"

namespace opsieve::ascendc {

__extension__ using Int128 = __int128;

constexpr bool is_floating(Type type) { return type >= Type::kE2M1; }
constexpr bool is_unsigned(Type type) {
  return type == Type::kUint8 || type == Type::kUint16 || type == Type::kUint32 ||
         type == Type::kUint64;
}
constexpr int bytes_of(Type type) { return bits_of(type) / 8; }

// A saturating conversion gives the largest finite value for an overflow, and 0 for NaN.
uint64_t convert(Type to, Type from, uint64_t bits, Rounding rounding, bool saturates);
double round_to_whole(double value, Rounding rounding);
// first + index * step.
uint64_t nth_term(Type type, uint64_t first, uint64_t step, int64_t index);

inline Int128 integer_of(Type type, uint64_t bits) {
  const int spare = 64 - bits_of(type);
  if (is_unsigned(type)) return bits << spare >> spare;
  return static_cast<int64_t>(bits << spare) >> spare;
}

inline uint64_t lane_bits(const uint8_t* data, Type type, int lane) {
  switch (bits_of(type)) {
    case 4: return (data[lane / 2] >> (lane % 2 * 4)) & 15;
    case 8: return data[lane];
    case 16: return reinterpret_cast<const uint16_t*>(data)[lane];
    case 32: return reinterpret_cast<const uint32_t*>(data)[lane];
    default: return reinterpret_cast<const uint64_t*>(data)[lane];
  }
}

inline void set_lane_bits(uint8_t* data, Type type, int lane, uint64_t bits) {
  switch (bits_of(type)) {
    case 4: {
      const int shift = lane % 2 * 4;
      data[lane / 2] = (data[lane / 2] & ~(15 << shift)) | (bits & 15) << shift;
      break;
    }
    case 8: data[lane] = bits; break;
    case 16: reinterpret_cast<uint16_t*>(data)[lane] = bits; break;
    case 32: reinterpret_cast<uint32_t*>(data)[lane] = bits; break;
    default: reinterpret_cast<uint64_t*>(data)[lane] = bits;
  }
}

// The quick way between float and half, bfloat16 or float. It rounds to even.
void widen(Type type, const uint8_t* data, float* values, int count);
void narrow(Type type, const float* values, uint8_t* data, int count);

}  // namespace opsieve::ascendc
