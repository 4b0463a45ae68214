// The copies between global memory and the unified buffer, and inside the unified buffer.
#include <algorithm>
#include <cstring>

#include "adapters/ascendc/machine/core.h"

namespace opsieve::ascendc {
namespace {

constexpr uint32_t kMostRows = 4095;

// One row on its way, with room for its padding.
constexpr int kRowBytes = UnifiedBuffer::kMostBytes + 3 * kBlockBytes;
uint8_t row_data[kRowBytes];
Shadow row_shadow[kRowBytes];

constexpr int64_t whole_blocks(int64_t bytes) {
  return (bytes + kBlockBytes - 1) / kBlockBytes * kBlockBytes;
}

// Returns whether there is anything to copy.
bool begin_copy(Pipe pipe, const Local& tensor, const Rows& rows, const Site& at) {
  core().issue(pipe, at);
  if (rows.rows == 0 || rows.bytes == 0) return false;
  require_alignment(tensor, kBlockBytes, "local tensor");
  if (rows.rows > kMostRows) {
    fail(Report::Kind::kArgument, at, "is given a blockCount of %u, but the most is 4095.",
         rows.rows);
  }
  if (rows.bytes > core().memory.size()) {
    fail(Report::Kind::kLocalBounds, at, "copies %u bytes at once, but the unified buffer has %u.",
         rows.bytes, core().memory.size());
  }
  return true;
}

// Calls copy(source offset, target offset) for each turn of the loops that SetLoopModePara set.
template <typename Copy>
void for_each_turn(Pipe pipe, Copy copy) {
  const auto& [inner, outer] = core().copy_loops[pipe == Pipe::kCopyOut];
  for (int64_t j = 0; j < outer.count; ++j) {
    for (int64_t i = 0; i < inner.count; ++i) {
      copy(j * outer.source_stride + i * inner.source_stride,
           j * outer.target_stride + i * inner.target_stride);
    }
  }
}

// Copies one row in, between `left` and `right` bytes of padding.
void pad_row(const Local& target, int64_t to, const Global& source, int64_t from, int bytes,
             int left, int right, const Padding& padding) {
  const int end = left + bytes + right;
  bool is_shadowed = run().memory.read(source, from, bytes, row_data + left, row_shadow + left);
  const int size = padding.element_bytes;
  Element filler{padding.value};
  if (!padding.has_value && core()[Setting::kHasPadValue] != 0) {
    filler.bits = core()[Setting::kPadValue];
  } else if (padding.left == 0 && padding.right == 0) {
    std::memcpy(&filler.bits, row_data, size);
    if (is_shadowed) filler.shadow = first_shadow(row_shadow, size);
  } else if (!padding.has_value && end > bytes) {
    filler = {run().poison * 0x0001000100010001u,
              undefined("pads with unknown values, since isPad is false.")};
  }
  if (filler.shadow != 0 && !is_shadowed) std::fill_n(row_shadow, end, 0);
  is_shadowed |= filler.shadow != 0;
  for (int byte = left > 0 ? 0 : bytes; byte < end; byte += byte + 1 == left ? bytes + 1 : 1) {
    row_data[byte] = filler.bits >> 8 * (byte % size);
    row_shadow[byte] = filler.shadow;
  }
  core().memory.write(target, to, end, row_data, is_shadowed ? row_shadow : nullptr);
}

void write_row(const Global& target, int64_t offset, int64_t bytes, const Shadow* shadow) {
  const auto op = static_cast<Op>(core()[Setting::kAtomic]);
  if (op == Op::kCopy) return run().memory.write(target, offset, bytes, row_data, shadow);
  run().memory.update(target, offset, bytes, row_data, shadow, op,
                      static_cast<Type>(core()[Setting::kAtomicType]));
}

// The first axis is the innermost. In the padding, `from` is negative.
void copy_axis(const Local& target, int64_t to, const Global& source, int64_t from,
               const Axis* axes, int axis, const Padding& padding) {
  const int size = padding.element_bytes;
  const auto move = [&](int64_t place, int64_t origin, int64_t count) {
    if (origin < 0) return core().memory.put(target, place * size, size, {padding.value});
    const bool is_shadowed =
        run().memory.read(source, origin * size, count * size, row_data, row_shadow);
    core().memory.write(target, place * size, count * size, row_data,
                        is_shadowed ? row_shadow : nullptr);
  };
  if (axis < 0) return move(to, from, 1);
  const Axis& own = axes[axis];
  const int64_t length = int64_t{own.left} + own.size + own.right;
  if (axis == 0 && from >= 0 && length == own.size && length * size <= kRowBytes &&
      own.source_stride == 1 && own.target_stride == 1) {
    return move(to, from, length);
  }
  for (int64_t i = 0; i < length; ++i) {
    const int64_t nearest = std::clamp<int64_t>(i - own.left, 0, own.size - 1);
    const bool is_constant = from < 0 || (padding.has_value && nearest != i - own.left);
    copy_axis(target, to + i * own.target_stride, source,
              is_constant ? -1 : from + nearest * static_cast<int64_t>(own.source_stride), axes,
              axis - 1, padding);
  }
}

}  // namespace

void set_copy_loops(Pipe pipe, const Loop& inner, const Loop& outer) {
  core().copy_loops[pipe == Pipe::kCopyOut] = {inner, outer};
}

void copy_in(const Local& target, const Global& source, const Rows& rows, const Padding& padding,
             const Site& at) {
  if (!begin_copy(Pipe::kCopyIn, target, rows, at)) return;
  const int left = rows.compact ? 0 : padding.left * padding.element_bytes;
  const int right = rows.compact ? 0 : padding.right * padding.element_bytes;
  if (std::max(left, right) > kBlockBytes) {
    fail(Report::Kind::kArgument, at, "pads one side with %d bytes, but the most is 32.",
         std::max(left, right));
  }
  const int64_t bytes = rows.bytes;
  const int64_t padded = whole_blocks(left + bytes + right);
  const int64_t pitch = rows.compact ? bytes : padded + rows.target_gap;
  for_each_turn(Pipe::kCopyIn, [&](int64_t from, int64_t to) {
    for (int64_t row = 0; row < rows.rows; ++row) {
      const int64_t end = (row + 1) * bytes;
      const int64_t rest = !rows.compact          ? padded - left - bytes
                           : row + 1 == rows.rows ? whole_blocks(end) - end
                                                  : 0;
      pad_row(target, to + row * pitch, source, from + row * (bytes + rows.source_gap), bytes, left,
              rest, padding);
    }
  });
}

void copy_in_axes(const Local& target, const Global& source, const Axis* axes, int rank,
                  const Padding& padding, const Site& at) {
  core().issue(Pipe::kCopyIn, at);
  if (std::any_of(axes, axes + rank, [](const Axis& axis) { return axis.size == 0; })) return;
  copy_axis(target, 0, source, 0, axes, rank - 1, padding);
}

void copy_out(const Global& target, const Local& source, const Rows& rows, const Site& at) {
  if (!begin_copy(Pipe::kCopyOut, source, rows, at)) return;
  const int64_t bytes = rows.bytes;
  const int64_t pitch = rows.compact ? bytes : whole_blocks(bytes) + rows.source_gap;
  for_each_turn(Pipe::kCopyOut, [&](int64_t from, int64_t to) {
    for (int64_t row = 0; row < rows.rows; ++row) {
      const bool is_shadowed =
          core().memory.read(source, from + row * pitch, bytes, row_data, row_shadow);
      write_row(target, to + row * (bytes + rows.target_gap), bytes,
                is_shadowed ? row_shadow : nullptr);
    }
  });
}

void copy_local(const Local& target, const Local& source, const Rows& rows, const Site& at) {
  if (!begin_copy(Pipe::kVector, source, rows, at)) return;
  require_alignment(target, kBlockBytes, "destination");
  UnifiedBuffer& memory = core().memory;
  const int64_t bytes = rows.bytes;
  for (int64_t row = 0; row < rows.rows; ++row) {
    const bool is_shadowed =
        memory.read(source, row * (bytes + rows.source_gap), bytes, row_data, row_shadow);
    memory.write(target, row * (bytes + rows.target_gap), bytes, row_data,
                 is_shadowed ? row_shadow : nullptr);
  }
}

// The library function has a buffer and waits of its own, so it is ordered with every pipe.
void fill_global(const Global& target, uint64_t count, int bytes, uint64_t bits, const Site& at) {
  pipe_barrier(Pipe::kAll);
  core().issue(Pipe::kCopyOut, at);
  const uint64_t piece = std::min<uint64_t>(count, UnifiedBuffer::kMostBytes / bytes);
  for (uint64_t i = 0; i < piece; ++i) std::memcpy(row_data + i * bytes, &bits, bytes);
  for (uint64_t done = 0; done < count; done += piece) {
    write_row(target, done * bytes, std::min(piece, count - done) * bytes, nullptr);
  }
  pipe_barrier(Pipe::kAll);
}

}  // namespace opsieve::ascendc
