// Moves the bytes of vectors with their shadows.
#include "adapters/ascendc/machine/vector/lanes.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "adapters/ascendc/machine/core.h"

namespace opsieve::ascendc {

LaneSet LaneSet::of_bits(const std::array<uint64_t, 4>& bits, int lanes) {
  LaneSet set{0, false, bits};
  int count = 0;
  for (int word = 0; word * 64 < lanes; ++word) {
    if (lanes - word * 64 < 64) set.bits[word] &= (uint64_t{1} << lanes % 64) - 1;
    count += std::popcount(set.bits[word]);
    if (set.bits[word] != 0) set.end = word * 64 + 64 - std::countl_zero(set.bits[word]);
  }
  set.is_dense = count == set.end;
  return set;
}

Vector& settle(Vector& vector) {
  if (vector.state == Vector::State::kNeverWritten) {
    vector.state = Vector::State::kDefined;
    fill(vector, 2, kVectorBytes,
         {run().poison, undefined("uses a register that nothing has written.")});
  }
  return vector;
}

Shadow* shadows_of(Vector& vector) {
  if (!is_shadowed(vector)) std::ranges::fill(vector.shadow, 0);
  vector.state = Vector::State::kShadowed;
  return vector.shadow;
}

Element element_at(const Vector& vector, int byte, int bytes) {
  Element element;
  std::memcpy(&element.bits, vector.data + byte, bytes);
  if (is_shadowed(vector)) element.shadow = first_shadow(vector.shadow + byte, bytes);
  return element;
}

void set_element(Vector& vector, int byte, int bytes, const Element& element) {
  std::memcpy(vector.data + byte, &element.bits, bytes);
  if (element.shadow != 0 || is_shadowed(vector)) {
    std::fill_n(shadows_of(vector) + byte, bytes, element.shadow);
  }
}

void fill(Vector& vector, int element_bytes, int count, const Element& element) {
  uint64_t word = element.bits << (64 - 8 * element_bytes) >> (64 - 8 * element_bytes);
  for (int bytes = element_bytes; bytes < 8; bytes *= 2) word |= word << 8 * bytes;
  std::fill_n(reinterpret_cast<uint64_t*>(vector.data), (count * element_bytes + 7) / 8, word);
  vector.state = element.shadow == 0 ? Vector::State::kDefined : Vector::State::kShadowed;
  if (element.shadow != 0) std::ranges::fill(vector.shadow, element.shadow);
}

void copy_bytes(Vector& target, int target_byte, const Vector& source, int source_byte, int bytes) {
  std::memmove(target.data + target_byte, source.data + source_byte, bytes);
  if (is_shadowed(source)) {
    std::memmove(shadows_of(target) + target_byte, source.shadow + source_byte,
                 bytes * sizeof(Shadow));
  } else if (is_shadowed(target)) {
    std::fill_n(target.shadow + target_byte, bytes, 0);
  }
}

void read_bytes(Vector& target, int byte, const Local& tensor, int64_t offset, int bytes,
                int needed) {
  Shadow shadow[sizeof target.data];
  if (core().memory.read(tensor, offset, bytes, target.data + byte, shadow, needed)) {
    std::copy_n(shadow, bytes, shadows_of(target) + byte);
  } else if (is_shadowed(target)) {
    std::fill_n(target.shadow + byte, bytes, 0);
  }
}

void write_bytes(const Local& tensor, int64_t offset, const Vector& source, int byte, int bytes) {
  core().memory.write(tensor, offset, bytes, source.data + byte,
                      is_shadowed(source) ? source.shadow + byte : nullptr);
}

}  // namespace opsieve::ascendc
