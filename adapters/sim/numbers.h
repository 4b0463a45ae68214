#pragma once

#include <cstddef>
#include <cstdint>

#include "adapters/sim/chip.h"

namespace opsieve::sim {

int64_t bits_of(Type type);

// The casts of the vector unit. Narrowing rounds to nearest with ties to even, overflows to
// infinity, and gives every NaN the same bits.
void widen(Type type, const std::byte* from, float* to, int64_t count);
void narrow(Type type, const float* from, std::byte* to, int64_t count);

float round_to_f16(float value);
// To nearest, with ties away from zero.
float round_away_to_bf16(float value);
// Toward zero, keeping this many bits of the fraction.
float chop(float value, int fraction_bits);

}  // namespace opsieve::sim
