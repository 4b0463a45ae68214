// The instructions of the memory interface that move elements to other places.
#include <algorithm>

#include "adapters/ascendc/machine/core.h"
#include "adapters/ascendc/machine/vector/repeats.h"

namespace opsieve::ascendc {
namespace {

int64_t block_offset(const Operand& operand, int64_t repeat, int64_t block) {
  return (repeat * operand.repeat_stride + block * std::max(operand.block_stride, 1u)) *
         kBlockBytes;
}

// An undefined or misaligned offset gives an undefined element, and touches no memory.
Element checked_offset(const Local& offsets, int64_t index, int alignment) {
  Element offset = core().memory.get(offsets, index * sizeof(uint32_t), sizeof(uint32_t));
  if (offset.shadow == 0 && offset.bits % alignment != 0) {
    offset.shadow = undefined("is given an offset that is not a multiple of what it moves.",
                              Report::Kind::kAlignment);
  }
  return offset;
}

// GatherMask's patterns 1 to 7, for eight lanes.
constexpr uint8_t kFixedPatterns[] = {0, 0x55, 0xaa, 0x11, 0x22, 0x44, 0x88, 0xff};

}  // namespace

void spread_to_blocks(const Operand& target, const Local& source, int repeats, const Site& at) {
  core().issue(Pipe::kVector, at);
  const int bytes = bytes_of(target.type);
  Vector block;
  for (int i = 0; i < 8 * repeats; ++i) {
    require_alignment(source, kBlockBytes, "source");
    require_alignment(target.tensor, kBlockBytes, "destination");
    fill(block, bytes, kBlockBytes / bytes, core().memory.get(source, i * bytes, bytes));
    write_bytes(target.tensor, block_offset(target, i / 8, i % 8), block, 0, kBlockBytes);
  }
}

void move_by_offsets(bool gathers, const Operand& dense, const Local& indexed, const Local& offsets,
                     const Extent& extent, const Site& at) {
  const Repeats repeats(extent, dense.type, at);
  const int bytes = bytes_of(dense.type);
  UnifiedBuffer& memory = core().memory;
  Vector vector;
  for (int64_t i = 0; i < repeats.count(); ++i) {
    require_alignment(offsets, kBlockBytes, "offsets");
    vector.state = Vector::State::kDefined;
    if (!gathers) repeats.load(dense, i, vector);
    for (int lane = 0; lane < repeats.active(i).end; ++lane) {
      if (!repeats.active(i).has(lane)) continue;
      const Element offset = checked_offset(offsets, i * repeats.lanes() + lane, bytes);
      const auto distance = static_cast<int32_t>(offset.bits);
      if (gathers) {
        set_element(vector, lane * bytes, bytes,
                    offset.shadow != 0 ? offset : memory.get(indexed, distance, bytes));
      } else {
        if (offset.shadow != 0) fail(run().causes.of(offset.shadow));
        write_bytes(indexed, distance, vector, lane * bytes, bytes);
      }
    }
    if (gathers) repeats.store(dense, i, vector);
  }
}

void gather_blocks(const Operand& target, const Local& source, const Local& offsets, int repeats,
                   const Site& at) {
  core().issue(Pipe::kVector, at);
  Vector block;
  for (int i = 0; i < 8 * repeats; ++i) {
    require_alignment(target.tensor, kBlockBytes, "destination");
    const Element offset = checked_offset(offsets, i, kBlockBytes);
    fill(block, sizeof(uint32_t), kBlockBytes / sizeof(uint32_t), offset);
    if (offset.shadow == 0) read_bytes(block, 0, source, offset.bits, kBlockBytes);
    write_bytes(target.tensor, block_offset(target, i / 8, i % 8), block, 0, kBlockBytes);
  }
}

uint64_t compress(const Local& target, const Operand& source, const Operand& pattern,
                  uint32_t count, int repeats, const Site& at) {
  const Repeats pieces(first_elements(count), source.type, at);
  const int bytes = bytes_of(source.type);
  const int block_lanes = kBlockBytes / bytes;
  int64_t kept = 0;
  // After one undefined choice, the place of every later element is unknown.
  Shadow doubt = 0;
  Vector values;
  Vector bits;
  fill(bits, 1, kMostLanes / 8, {kFixedPatterns[pattern.bits % 8]});
  for (int64_t repeat = 0; repeat < repeats; ++repeat) {
    require_alignment(source.tensor, kBlockBytes, "source");
    require_alignment(target, kBlockBytes, "destination");
    for (int64_t i = 0; i < pieces.count(); ++i) {
      const int lanes = pieces.active(i).end;
      values.state = Vector::State::kDefined;
      for (int lane = 0; lane < lanes; lane += block_lanes) {
        const int64_t block =
            repeat * source.repeat_stride + (i * 8 + lane / block_lanes) * source.block_stride;
        read_bytes(values, lane * bytes, source.tensor, block * kBlockBytes,
                   std::min(block_lanes, lanes - lane) * bytes);
      }
      if (pattern.kind == Operand::Kind::kTensor) {
        read_bytes(bits, 0, pattern.tensor,
                   block_offset(pattern, repeat, 0) + i * pieces.lanes() / 8, (lanes + 7) / 8);
      }
      int taken = 0;
      for (int lane = 0; lane < lanes; ++lane) {
        const Shadow shadow = is_shadowed(bits) ? bits.shadow[lane / 8] : 0;
        if (doubt == 0 && (shadow >> lane % 8 & 1) != 0) doubt = shadow | kAllBits;
        if ((bits.data[lane / 8] >> lane % 8 & 1) == 0) continue;
        Element element = element_at(values, lane * bytes, bytes);
        if (doubt != 0) element.shadow = doubt;
        set_element(values, taken++ * bytes, bytes, element);
      }
      if (taken > 0) write_bytes(target, kept * bytes, values, 0, taken * bytes);
      kept += taken;
    }
  }
  // The function ends in normal mode, and the scalar unit waits for its count.
  core()[Setting::kCounterMode] = 0;
  core()[Setting::kKeptCount] = kept;
  return vector_result(Setting::kKeptCount);
}

void transpose_blocks(const Local* targets, const Local* sources, int element_bytes,
                      uint32_t target_offset, uint32_t source_offset, const Site& at) {
  core().issue(Pipe::kVector, at);
  // Of 8-bit elements, half a block is read and half a block is written.
  const int row_bytes = element_bytes == 1 ? kBlockBytes / 2 : kBlockBytes;
  Vector rows;
  Vector columns;
  rows.state = columns.state = Vector::State::kDefined;
  for (int row = 0; row < 16; ++row) {
    require_alignment(sources[row], kBlockBytes, "sources");
    read_bytes(rows, row * row_bytes, sources[row], source_offset, row_bytes);
  }
  for (int byte = 0; byte < row_bytes; byte += element_bytes) {
    for (int row = 0; row < 16; ++row) {
      copy_bytes(columns, byte * 16 + row * element_bytes, rows, row * row_bytes + byte,
                 element_bytes);
    }
  }
  for (int row = 0; row < 16; ++row) {
    require_alignment(targets[row], kBlockBytes, "destinations");
    write_bytes(targets[row], target_offset, columns, row * row_bytes, row_bytes);
  }
}

void copy_strided(const Operand& target, const Local& source, const uint32_t* shape,
                  const uint32_t* strides, int rank, const Site& at) {
  const int64_t width = shape[rank - 1];
  const int64_t step = strides[rank - 1];
  const Repeats pieces(first_elements(width), target.type, at);
  require_alignment(source, kBlockBytes, "source");
  require_alignment(target.tensor, kBlockBytes, "destination");
  const int bytes = bytes_of(target.type);
  int64_t rows = 1;
  for (int axis = 0; axis < rank - 1; ++axis) rows *= shape[axis];
  Vector vector;
  for (int64_t row = 0; row < rows; ++row) {
    int64_t start = 0;
    for (int64_t axis = rank - 2, rest = row; axis >= 0; rest /= shape[axis--]) {
      start += rest % shape[axis] * strides[axis];
    }
    for (int64_t i = 0; i < pieces.count(); ++i) {
      const int lanes = pieces.active(i).end;
      const int64_t first = i * pieces.lanes();
      const int piece = step == 1 ? lanes : 1;
      vector.state = Vector::State::kDefined;
      if (step == 0) fill(vector, bytes, lanes, core().memory.get(source, start * bytes, bytes));
      for (int lane = 0; step != 0 && lane < lanes; lane += piece) {
        read_bytes(vector, lane * bytes, source, (start + (first + lane) * step) * bytes,
                   piece * bytes);
      }
      write_bytes(target.tensor, (row * width + first) * bytes, vector, 0, lanes * bytes);
    }
  }
}

}  // namespace opsieve::ascendc
