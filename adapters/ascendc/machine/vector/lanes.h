// Arithmetic on the lanes of one vector, which both of the vector unit's interfaces use.
#pragma once

#include <array>
#include <cstdint>

#include "adapters/ascendc/machine/unified_buffer.h"
#include "adapters/ascendc/machine/vector/numbers.h"

namespace opsieve::ascendc {

constexpr int kMostLanes = 256;

// The lanes that a mask leaves on.
struct LaneSet {
  static LaneSet leading(int count) { return {count, true, {}}; }
  static LaneSet of_bits(const std::array<uint64_t, 4>& bits, int lanes);

  bool has(int lane) const {
    return lane < end && (is_dense || (bits[lane / 64] >> (lane % 64) & 1) != 0);
  }
  // Calls visit(first, end) for each run of lanes that are on.
  template <typename Visit>
  void for_each_run(Visit visit) const {
    for (int first = 0, last = 0; first < end; first = last + 1) {
      last = is_dense ? end : first;
      while (has(last)) ++last;
      if (last > first) visit(first, last);
    }
  }

  int end;  // One past the last lane that is on.
  bool is_dense;
  std::array<uint64_t, 4> bits;
};

inline bool is_shadowed(const Vector& vector) { return vector.state == Vector::State::kShadowed; }
// Gives poison to a register that is used before it is written.
Vector& settle(Vector& vector);
// Makes the vector's shadows valid, so that some can be set.
Shadow* shadows_of(Vector& vector);
Element element_at(const Vector& vector, int byte, int bytes);
void set_element(Vector& vector, int byte, int bytes, const Element& element);
void fill(Vector& vector, int element_bytes, int count, const Element& element);
// Copies bytes with their shadows.
void copy_bytes(Vector& target, int target_byte, const Vector& source, int source_byte, int bytes);
// Between the bytes of a vector and the unified buffer.
void read_bytes(Vector& target, int byte, const Local& tensor, int64_t offset, int bytes,
                int needed = UnifiedBuffer::kMostBytes);
void write_bytes(const Local& tensor, int64_t offset, const Vector& source, int byte, int bytes);

// Whether the operation uses what its target held.
constexpr bool accumulates(Op op) {
  return op == Op::kMulAddDst || op == Op::kMulDstAdd || op == Op::kMulDstAddRelu;
}
// The target may be one of the operands. Its other lanes are left in no particular state.
void compute(const Operation& operation, const Register& target, const Register& a,
             const Register& b, int lanes);
// Gives 0 or 1 for each lane, and its shadow.
void compare_lanes(Op op, const Register& a, const Register& b, int lanes, uint8_t* truths,
                   Shadow* shadows);

struct Reduced {
  Element value;
  uint32_t index = 0;  // Of the first maximum or minimum, counted from `first`.
};
// A sum is a pairwise tree. `count` is a power of two.
Reduced reduce_lanes(Op op, Type result, const Register& source, const LaneSet& active, int first,
                     int count);

}  // namespace opsieve::ascendc
