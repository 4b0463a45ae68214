#include "adapters/ascendc/machine/vector/repeats.h"

#include <algorithm>

#include "adapters/ascendc/machine/core.h"

namespace opsieve::ascendc {

void set_mask(const Extent& mask) {
  MaskRegister& held = core().mask;
  held.count = mask.low;
  held.bits = {mask.low, mask.high, 0, 0};
  for (uint64_t word = 0; mask.form == Extent::Form::kLeading && word < 4; ++word) {
    const uint64_t lanes = mask.low - std::min(mask.low, word * 64);
    held.bits[word] = lanes >= 64 ? UINT64_MAX : (uint64_t{1} << lanes) - 1;
  }
}

Repeats::Repeats(const Extent& extent, Type widest, const Site& at)
    : lanes_(kVectorBytes / std::max(bytes_of(widest), 1)),
      is_contiguous_(extent.form == Extent::Form::kCount),
      each_(LaneSet::leading(lanes_)),
      last_(each_) {
  core().issue(Pipe::kVector, at);
  const bool has_own_count = is_contiguous_ && extent.sets_mask;
  if (has_own_count && !is_950()) {
    // The call goes into counter mode, and leaves with the defaults.
    core()[Setting::kCounterMode] = 0;
    core().mask.bits.fill(UINT64_MAX);
  } else if (!has_own_count && extent.sets_mask) {
    set_mask(extent);
  }
  if (has_own_count || core()[Setting::kCounterMode] != 0) {
    const int64_t elements = static_cast<uint32_t>(has_own_count ? extent.low : core().mask.count);
    count_ = (elements + lanes_ - 1) / lanes_;
    last_ = LaneSet::leading(static_cast<int>(elements - (count_ - 1) * lanes_));
  } else {
    count_ = std::max(extent.repeats, 0);
    each_ = last_ = LaneSet::of_bits(core().mask.bits, lanes_);
  }
}

void Repeats::ignore_mask(bool keeps_part) {
  if (!keeps_part && is_contiguous_ && last_.end < lanes_) --count_;
  each_ = last_ = LaneSet::leading(lanes_);
}

// Calls move(byte of the vector, offset in the tensor, bytes).
template <typename Move>
void Repeats::for_each_piece(const Operand& operand, int64_t repeat, Move move) const {
  const int bits = bits_of(operand.type);
  const int64_t start =
      repeat * (is_contiguous_ ? lanes_ * bits / 8 : int64_t{operand.repeat_stride} * kBlockBytes);
  active(repeat).for_each_run([&](int first, int end) {
    const int low = first * bits / 8;
    const int high = (end * bits + 7) / 8;
    if (is_contiguous_ || operand.block_stride == 1) return move(low, start + low, high - low);
    for (int byte = low, next = 0; byte < high; byte = next) {
      const int64_t block = byte / kBlockBytes;
      next = std::min<int>(high, (block + 1) * kBlockBytes);
      move(byte, start + block * operand.block_stride * kBlockBytes + byte % kBlockBytes,
           next - byte);
    }
  });
}

Register Repeats::load(const Operand& operand, int64_t repeat, Vector& vector) const {
  if (operand.type == Type::kNone || operand.kind == Operand::Kind::kScalar) {
    return {.type = operand.type, .bits = operand.bits};
  }
  if (operand.kind == Operand::Kind::kFirstElement) {
    const int bytes = bytes_of(operand.type);
    fill(vector, bytes, lanes_, core().memory.get(operand.tensor, 0, bytes));
    return {operand.type, &vector};
  }
  vector.state = Vector::State::kDefined;
  for_each_piece(operand, repeat, [&](int byte, int64_t offset, int bytes) {
    require_alignment(operand.tensor, kBlockBytes, "source");
    read_bytes(vector, byte, operand.tensor, offset, bytes);
  });
  return {operand.type, &vector};
}

void Repeats::store(const Operand& target, int64_t repeat, const Vector& vector) const {
  for_each_piece(target, repeat, [&](int byte, int64_t offset, int bytes) {
    require_alignment(target.tensor, kBlockBytes, "destination");
    write_bytes(target.tensor, offset, vector, byte, bytes);
  });
}

}  // namespace opsieve::ascendc
