#pragma once

#include <array>
#include <cstdint>

#include "reference/bounds/bounded.h"

namespace opsieve {

// One block of f32 values. The lanes past `size` hold anything.
struct alignas(64) Floats {
  explicit Floats(int64_t count) : size(count) {}

  float* data() { return lanes.data(); }
  const float* data() const { return lanes.data(); }
  void set(int64_t lane, float value) { lanes[lane] = value; }

  std::array<float, kBlockSize> lanes;
  int64_t size;
};

}  // namespace opsieve
