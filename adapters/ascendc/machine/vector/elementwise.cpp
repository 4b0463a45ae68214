// The instructions of the memory interface that give one result for each lane.
#include <algorithm>

#include "adapters/ascendc/machine/core.h"
#include "adapters/ascendc/machine/vector/repeats.h"

namespace opsieve::ascendc {
namespace {

constexpr int kComparisonBytes = 16;

Type wider_of(Type a, Type b) { return bits_of(a) >= bits_of(b) ? a : b; }

// Whether the A2 has an instruction for this cast. Without one, the documentation gives no result.
bool a2_has_rounding(Type to, Type from, Rounding rounding) {
  if (rounding != Rounding::kNone) return !(is_floating(to) && bits_of(to) > bits_of(from));
  if (from == Type::kFloat && to == Type::kBfloat16) return false;
  return !(is_floating(from) && !is_floating(to) && bits_of(to) >= 16);
}

Vector& comparison_register() {
  Vector& held = core().comparison;
  if (held.state == Vector::State::kNeverWritten) {
    fill(held, 2, kVectorBytes,
         {run().poison, undefined("uses the comparison register, which nothing has set.")});
  }
  return held;
}

}  // namespace

void elementwise(const Operation& operation, const Operand& target, const Operand& a,
                 const Operand& b, const Extent& extent, const Site& at) {
  if ((operation.op == Op::kAnd || operation.op == Op::kOr) && bits_of(a.type) > 16 && !is_950()) {
    // The A2 has these only for 16 bits, and counts in those whatever the type.
    Operand narrow[] = {target, a, b};
    for (Operand& operand : narrow) operand.type = Type::kUint16;
    return elementwise(operation, narrow[0], narrow[1], narrow[2], extent, at);
  }
  const Repeats repeats(extent, wider_of(target.type, a.type), at);
  const bool lacks_cast = operation.op == Op::kCast && !is_950() &&
                          !a2_has_rounding(target.type, a.type, operation.rounding);
  Vector result;
  Vector x;
  Vector y;
  for (int64_t i = 0; i < repeats.count(); ++i) {
    if (accumulates(operation.op)) repeats.load(target, i, result);
    compute(operation, {target.type, &result}, repeats.load(a, i, x), repeats.load(b, i, y),
            repeats.active(i).end);
    if (lacks_cast) {
      fill(result, 2, kVectorBytes / 2,
           {run().poison, undefined("has a rounding mode that the A2 lacks for these two types.",
                                    Report::Kind::kArgument)});
    }
    repeats.store(target, i, result);
  }
}

// In counter mode, the count is of each repeat, and its blocks go on past the eighth.
void copy_repeats(const Operand& target, const Operand& source, const Extent& extent,
                  const Site& at) {
  if (core()[Setting::kCounterMode] == 0) {
    return elementwise({Op::kCopy}, target, source, {}, extent, at);
  }
  const auto row = [](Operand operand, int repeat) {
    operand.tensor.address += repeat * operand.repeat_stride * kBlockBytes;
    operand.repeat_stride = 8 * operand.block_stride;
    return operand;
  };
  for (int i = 0; i < extent.repeats; ++i) {
    elementwise({Op::kCopy}, row(target, i), row(source, i), {}, extent, at);
  }
}

void compare(Op op, const Local* target, const Operand& a, const Operand& b, const Extent& extent,
             const Site& at) {
  Repeats repeats(extent, a.type, at);
  if (target != nullptr && !is_950()) repeats.ignore_mask(b.kind == Operand::Kind::kScalar);
  const int bytes = repeats.lanes() / 8;
  Vector x;
  Vector y;
  Vector spare;
  Vector& result = target == nullptr ? core().comparison : spare;
  for (int64_t i = 0; i < repeats.count(); ++i) {
    const LaneSet& active = repeats.active(i);
    uint8_t truths[kMostLanes];
    Shadow shadows[kMostLanes];
    compare_lanes(op, repeats.load(a, i, x), repeats.load(b, i, y), active.end, truths, shadows);
    fill(result, 1, kMostLanes / 8, {});
    for (int lane = 0; lane < active.end; ++lane) {
      if (!active.has(lane)) continue;
      result.data[lane / 8] |= truths[lane] << lane % 8;
      if (shadows[lane] == 0) continue;
      Shadow& shadow = shadows_of(result)[lane / 8];
      shadow = (shadow != 0 ? shadow : shadows[lane] & ~kAllBits) | 1 << lane % 8;
    }
    if (target == nullptr) continue;
    require_alignment(*target, kBlockBytes, "destination");
    write_bytes(*target, i * bytes, result, 0, bytes);
  }
}

void select(const Operand& target, const Local* choices, bool reused, const Operand& a,
            const Operand& b, const Extent& extent, const Site& at) {
  const Repeats repeats(extent, target.type, at);
  const int bytes = bytes_of(target.type);
  Vector result;
  Vector other;
  Vector spare;
  const Vector& bits = choices == nullptr ? comparison_register() : spare;
  for (int64_t i = 0; i < repeats.count(); ++i) {
    const int lanes = repeats.active(i).end;
    if (choices != nullptr) {
      require_alignment(*choices, kBlockBytes, "selection mask");
      spare.state = Vector::State::kDefined;
      read_bytes(spare, 0, *choices, reused ? 0 : i * repeats.lanes() / 8, (lanes + 7) / 8);
    }
    compute({Op::kCopy}, {target.type, &result}, repeats.load(a, i, result), {}, lanes);
    compute({Op::kCopy}, {target.type, &other}, repeats.load(b, i, other), {}, lanes);
    for (int lane = 0; lane < lanes; ++lane) {
      if ((bits.data[lane / 8] >> lane % 8 & 1) == 0) {
        copy_bytes(result, lane * bytes, other, lane * bytes, bytes);
      }
      if (is_shadowed(bits) && (bits.shadow[lane / 8] >> lane % 8 & 1) != 0) {
        std::fill_n(shadows_of(result) + lane * bytes, bytes, bits.shadow[lane / 8] | kAllBits);
      }
    }
    repeats.store(target, i, result);
  }
}

void move_comparison(const Local& tensor, bool to_register, const Site& at) {
  core().issue(Pipe::kVector, at);
  require_alignment(tensor, kComparisonBytes, "tensor");
  if (to_register) return read_bytes(comparison_register(), 0, tensor, 0, kComparisonBytes);
  write_bytes(tensor, 0, comparison_register(), 0, kComparisonBytes);
}

uint64_t comparison_word() { return element_at(comparison_register(), 0, sizeof(uint64_t)).bits; }

void sequence(const Operand& target, uint64_t first, uint64_t step, const Extent& extent,
              const Site& at) {
  const Type type = target.type;
  const Repeats repeats(extent, type, at);
  Vector result;
  result.state = Vector::State::kDefined;
  for (int64_t i = 0; i < repeats.count(); ++i) {
    for (int lane = 0; lane < repeats.lanes(); ++lane) {
      const int64_t index = i * repeats.lanes() + lane;
      set_lane_bits(result.data, type, lane, nth_term(type, first, step, index));
    }
    repeats.store(target, i, result);
  }
}

}  // namespace opsieve::ascendc
