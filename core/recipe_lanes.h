#pragma once

#include <cstddef>
#include <cstdint>

#include "core/dtype.h"

// The vectorised steps of the value recipes. Arrays have room for whole vectors: a multiple of
// kRecipeBlock elements.
namespace opsieve::recipe_lanes {

inline constexpr int64_t kRecipeBlock = 1024;

inline constexpr uint32_t kFirstMultiplier = 0x7feb352d;
inline constexpr uint32_t kSecondMultiplier = 0x846ca68b;

// Chris Wellons's lowbias32, a public-domain integer hash.
constexpr uint32_t mix(uint32_t x) {
  x = (x ^ (x >> 16)) * kFirstMultiplier;
  x = (x ^ (x >> 15)) * kSecondMultiplier;
  return x ^ (x >> 16);
}

// hashes = mix(keys + salt)
void hash(const uint32_t* keys, uint32_t salt, uint32_t* hashes, int64_t count);
void normal(const uint32_t* hashes, float deviation, float mean, float* values, int64_t count);
void uniform(const uint32_t* hashes, float low, float high, float* values, int64_t count);
// Rounds to f32, f16 or bf16, writing exactly `count` elements.
void narrow(const float* values, DType dtype, std::byte* out, int64_t count);

}  // namespace opsieve::recipe_lanes
