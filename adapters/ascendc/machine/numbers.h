// The chip's number formats and rounding modes.
#pragma once

#include <cstdint>

#include "adapters/ascendc/include/kernel/model/instructions.h"

namespace opsieve::ascendc {

constexpr bool is_floating(Type type) { return type >= Type::kE2M1; }
constexpr bool is_unsigned(Type type) {
  return type == Type::kUint8 || type == Type::kUint16 || type == Type::kUint32 ||
         type == Type::kUint64;
}
constexpr int bytes_of(Type type) { return bits_of(type) / 8; }

// A saturating conversion gives the largest finite value for an overflow, and 0 for NaN.
uint64_t convert(Type to, Type from, uint64_t bits, Rounding rounding, bool saturates);
double round_to_whole(double value, Rounding rounding);
// With its sign extended.
int64_t integer_of(Type type, uint64_t bits);

uint64_t lane_bits(const uint8_t* data, Type type, int lane);
void set_lane_bits(uint8_t* data, Type type, int lane, uint64_t bits);

// The quick way between float and half, bfloat16 or float. It rounds to even.
void widen(Type type, const uint8_t* data, float* values, int count);
void narrow(Type type, const float* values, uint8_t* data, int count);

}  // namespace opsieve::ascendc
