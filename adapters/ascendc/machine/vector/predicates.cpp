#include "adapters/ascendc/machine/vector/predicates.h"

#include <algorithm>
#include <cstring>

#include "adapters/ascendc/machine/core.h"

namespace opsieve::ascendc {
namespace {

uint8_t combine_entries(Op op, uint8_t a, uint8_t b) {
  if (op == Op::kAnd && (a == 0 || b == 0)) return 0;
  if (op == Op::kOr && (a == 1 || b == 1)) return 1;
  if (((a | b) & Predicate::kUndefined) != 0) return Predicate::kUndefined;
  return op == Op::kNot ? a ^ 1 : op == Op::kXor ? a ^ b : a | b;
}

}  // namespace

LaneSet active_lanes(const Predicate& mask, int lanes, int skipped) {
  const int step = kVectorBytes / lanes;
  // Most masks are full, which eight entries at a time show quickly.
  const uint64_t wanted = step == 1   ? 0x0101010101010101
                          : step == 2 ? 0x0001000100010001
                          : step == 4 ? 0x0000000100000001
                                      : 1;
  uint64_t words[kVectorBytes / 8];
  std::memcpy(words, mask.entries, sizeof words);
  uint64_t common = UINT64_MAX;
  for (const uint64_t word : words) common &= word;
  if ((common >> 8 * skipped & wanted) == wanted) return LaneSet::leading(lanes);
  std::array<uint64_t, 4> bits{};
  int used_words = std::size(words);
  while (used_words > 0 && words[used_words - 1] == 0) --used_words;
  const int end = used_words * 8 / step;
  for (int first = 0; first < end; first += 64) {
    uint64_t word = 0;
    for (int lane = std::min(first + 64, end); lane-- > first;) {
      word = word << 1 | uint64_t{mask.entries[lane * step + skipped] != 0};
    }
    bits[first / 64] = word;
  }
  return LaneSet::of_bits(bits, lanes);
}

void mark_doubtful_lanes(Vector& vector, int lane_bytes, int lanes, const Predicate& mask) {
  for (int lane = 0; mask.cause != 0 && lane < lanes; ++lane) {
    if (mask.entries[lane * (kVectorBytes / lanes)] != Predicate::kUndefined) continue;
    std::fill_n(shadows_of(vector) + lane * lane_bytes, lane_bytes, mask.cause);
  }
}

void make_predicate(Predicate& target, int lanes, uint32_t count, int every) {
  target = {};
  const int step = kVectorBytes / lanes;
  const auto end = static_cast<int>(std::min<uint32_t>(count, lanes));
  for (int lane = 0; lane < end; lane += every) target.entries[lane * step] = 1;
}

void combine_predicates(Op op, Predicate& target, const Predicate& a, const Predicate& b,
                        const Predicate& mask) {
  target.cause = std::max({a.cause, b.cause, mask.cause});
  for (int i = 0; i < kVectorBytes; ++i) {
    target.entries[i] =
        combine_entries(Op::kAnd, combine_entries(op, a.entries[i], b.entries[i]), mask.entries[i]);
  }
}

void resize_predicate(Predicate& target, const Predicate& source, bool packs, bool upper_half) {
  Predicate result{.cause = source.cause};
  const int half = upper_half ? kVectorBytes / 2 : 0;
  for (int i = 0; i < kVectorBytes / 2; ++i) {
    result.entries[packs ? half + i : 2 * i] = source.entries[packs ? 2 * i : half + i];
  }
  target = result;
}

void compare_registers(Op op, Predicate& target, const Register& a, const Register& b,
                       const Predicate& mask, const Site& at) {
  core().site = at;
  const int lanes = lanes_of(a);
  uint8_t truths[kMostLanes];
  Shadow shadows[kMostLanes];
  compare_lanes(op, a, b, lanes, truths, shadows);
  Predicate result{.cause = mask.cause};
  for (int lane = 0; lane < lanes; ++lane) {
    const int entry = lane * (kVectorBytes / lanes);
    if (mask.entries[entry] == 0) continue;
    const uint8_t truth = shadows[lane] != 0 ? Predicate::kUndefined : truths[lane];
    result.entries[entry] = combine_entries(Op::kAnd, truth, mask.entries[entry]);
    if (result.cause == 0) result.cause = shadows[lane];
  }
  target = result;
}

void move_predicate(bool loads, Predicate& predicate, const void* memory, int bytes,
                    const Site& at) {
  core().issue(Pipe::kVector, at);
  const Local tensor = local_at(memory, at);
  require_alignment(tensor, std::min(bytes, kBlockBytes), "address");
  Vector bits;
  fill(bits, 1, bytes, {});
  if (loads) {
    read_bytes(bits, 0, tensor, 0, bytes);
    predicate.cause = 0;
    for (int entry = 0; entry < kVectorBytes; ++entry) {
      const int bit = entry * bytes * 8 / kVectorBytes;
      const Shadow shadow = is_shadowed(bits) ? bits.shadow[bit / 8] : 0;
      const bool is_known = (shadow >> bit % 8 & 1) == 0;
      predicate.entries[entry] =
          is_known ? bits.data[bit / 8] >> bit % 8 & 1 : Predicate::kUndefined;
      if (!is_known && predicate.cause == 0) predicate.cause = shadow | kAllBits;
    }
    return;
  }
  for (int bit = 0; bit < bytes * 8; ++bit) {
    const uint8_t entry = predicate.entries[bit * kVectorBytes / (bytes * 8)];
    bits.data[bit / 8] |= (entry & 1) << bit % 8;
    if (entry != Predicate::kUndefined) continue;
    shadows_of(bits)[bit / 8] |= (predicate.cause & ~kAllBits) | 1 << bit % 8;
  }
  write_bytes(tensor, 0, bits, 0, bytes);
}

}  // namespace opsieve::ascendc
