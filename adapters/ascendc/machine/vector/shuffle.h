// Moves many elements between two vectors.
#pragma once

#include <cstring>

#include "adapters/ascendc/machine/vector/lanes.h"

namespace opsieve::ascendc {

// Elements of a vector: the byte where the first begins, and the bytes from one to the next.
struct Walk {
  int first;
  int step;
};

// The two vectors must differ.
inline void shuffle(Vector& target, Walk to, const Vector& source, Walk from, int size, int count) {
  const auto move = [&](auto element) {
    for (int i = 0; i < count; ++i) {
      std::memcpy(target.data + to.first + i * to.step, source.data + from.first + i * from.step,
                  sizeof element);
    }
  };
  if (is_shadowed(source) || is_shadowed(target) || size > 4) {
    for (int i = 0; i < count; ++i) {
      copy_bytes(target, to.first + i * to.step, source, from.first + i * from.step, size);
    }
  } else if (size == 1) {
    move(uint8_t{});
  } else if (size == 2) {
    move(uint16_t{});
  } else {
    move(uint32_t{});
  }
}

inline void clear(Vector& vector, int bytes) { fill(vector, 1, bytes, {}); }

inline void assign(Vector& target, const Vector& source, int bytes) {
  target.state = Vector::State::kDefined;
  copy_bytes(target, 0, source, 0, bytes);
}

}  // namespace opsieve::ascendc
