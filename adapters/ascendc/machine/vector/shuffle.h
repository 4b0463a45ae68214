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

template <int kSize, typename Byte>
void shuffle_bytes(Byte* target, Walk to, const Byte* source, Walk from, int count) {
  for (int i = 0; i < count; ++i) {
    std::memcpy(target + to.first + i * to.step, source + from.first + i * from.step,
                kSize * sizeof(Byte));
  }
}

template <int kSize>
void shuffle_elements(Vector& target, Walk to, const Vector& source, Walk from, int count) {
  constexpr Shadow kDefined[kSize] = {};
  shuffle_bytes<kSize>(target.data, to, source.data, from, count);
  if (is_shadowed(source)) {
    shuffle_bytes<kSize>(shadows_of(target), to, source.shadow, from, count);
  } else if (is_shadowed(target)) {
    shuffle_bytes<kSize>(target.shadow, to, kDefined, {0, 0}, count);
  }
}

// The two vectors must differ.
inline void shuffle(Vector& target, Walk to, const Vector& source, Walk from, int size, int count) {
  switch (size) {
    case 1: return shuffle_elements<1>(target, to, source, from, count);
    case 2: return shuffle_elements<2>(target, to, source, from, count);
    case 4: return shuffle_elements<4>(target, to, source, from, count);
    case 8: return shuffle_elements<8>(target, to, source, from, count);
    default: return shuffle_elements<kBlockBytes>(target, to, source, from, count);
  }
}

inline void clear(Vector& vector, int bytes) { fill(vector, 1, bytes, {}); }

inline void assign(Vector& target, const Vector& source, int bytes) {
  target.state = Vector::State::kDefined;
  copy_bytes(target, 0, source, 0, bytes);
}

}  // namespace opsieve::ascendc
