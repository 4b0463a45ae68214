#include "adapters/ascendc/machine/unified_buffer.h"

#include <algorithm>
#include <bit>
#include <cinttypes>
#include <cstring>

#include "adapters/ascendc/machine/core.h"

namespace opsieve::ascendc {
namespace {

// The bytes of a block that lie in [begin, end).
uint32_t bytes_in_block(int block, int begin, int end) {
  const int low = std::max(begin - block * kBlockBytes, 0);
  const int high = std::min(end - block * kBlockBytes, kBlockBytes);
  return high <= low ? 0 : static_cast<uint32_t>((uint64_t{1} << high) - (uint64_t{1} << low));
}

bool any_shadow(const Shadow* shadow, int count) {
  Shadow any = 0;
  for (int i = 0; i < count; ++i) any |= shadow[i];
  return any != 0;
}

// Gives `cause` to the bytes of a block that have none yet. shadow[0] is of the byte `begin`.
void mark_bytes(Shadow* shadow, int begin, int block, uint32_t bytes, Shadow cause) {
  for (; bytes != 0; bytes &= bytes - 1) {
    Shadow& entry = shadow[block * kBlockBytes + std::countr_zero(bytes) - begin];
    if (entry == 0) entry = cause;
  }
}

Cause pipe_race(const char* text, uint32_t time) {
  return {Report::Kind::kPipeRace, text, core().site, core().site_at(time), core().index};
}

void note_late_read(uint32_t time, int block, uint32_t bytes) {
  const int begin = block * kBlockBytes + std::countr_zero(bytes);
  const int end = (block + 1) * kBlockBytes - std::countl_zero(bytes);
  const Cause cause =
      pipe_race("overwrites local memory that %s may still be reading: no wait orders them.", time);
  LateRead& late =
      run().late_reads.try_emplace({core().index, time}, LateRead{begin, end, cause}).first->second;
  late.begin = std::min(late.begin, begin);
  late.end = std::max(late.end, end);
}

}  // namespace

Shadow first_shadow(const Shadow* shadow, int count) {
  for (int i = 0; i < count; ++i) {
    if (shadow[i] != 0) return shadow[i] | kAllBits;
  }
  return 0;
}

void require_alignment(const Local& tensor, int alignment, const char* role) {
  if (tensor.address % alignment == 0) return;
  fail(Report::Kind::kAlignment, core().site,
       "needs its %s on a boundary of %d bytes, but it is %u bytes past one.", role, alignment,
       tensor.address % alignment);
}

void UnifiedBuffer::reset(uint32_t bytes) {
  generation_ += 2;
  bytes_ = bytes;
}

int64_t UnifiedBuffer::locate(const Local& tensor, int64_t offset, int bytes, bool writes) {
  const int64_t begin = static_cast<int32_t>(tensor.address) + offset;
  const int64_t end = begin + bytes;
  if (writes && (begin < tensor.begin || end > tensor.end)) {
    fail(Report::Kind::kLocalBounds, core().site,
         "writes outside its local buffer: bytes %" PRId64 " to %" PRId64 " of a buffer of %u.",
         begin - tensor.begin, end - tensor.begin - 1, tensor.end - tensor.begin);
  }
  if (begin < 0 || end > bytes_) {
    fail(Report::Kind::kLocalBounds, core().site,
         "%s outside the unified buffer: bytes %" PRId64 " to %" PRId64 " of %u.",
         writes ? "writes" : "reads", begin, end - 1, bytes_);
  }
  prepare(static_cast<int>(begin), static_cast<int>(end));
  return begin;
}

void UnifiedBuffer::poison_page(int page) {
  if (pages_[page] >= generation_) return;
  pages_[page] = generation_;
  std::fill_n(reinterpret_cast<uint16_t*>(&data_[page * kPageBytes]), kPageBytes / 2, run().poison);
}

void UnifiedBuffer::prepare(int begin, int end) {
  for (int page = begin / kPageBytes; page * kPageBytes < end; ++page) {
    if (pages_[page] > generation_) continue;
    poison_page(page);
    pages_[page] = generation_ + 1;
    std::fill_n(&shadow_[page * kPageBytes], kPageBytes, kNeverWritten);
    std::fill_n(&blocks_[page * (kPageBytes / kBlockBytes)], kPageBytes / kBlockBytes, Block{});
  }
}

// A pair of bytes that is no longer poison was written through a pointer.
void UnifiedBuffer::find_pointer_writes(int begin, int end) {
  const uint16_t poison = run().poison;
  const auto* pairs = reinterpret_cast<const uint16_t*>(data_.data());
  for (int pair = begin / 2; pair * 2 < end; ++pair) {
    const uint16_t difference = pairs[pair] ^ poison;
    if (difference == 0) continue;
    Shadow* shadow = &shadow_[pair * 2];
    const bool low = shadow[0] == kNeverWritten;
    const bool high = shadow[1] == kNeverWritten;
    if ((low && (difference & 0xff) != 0) || (high && difference >> 8 != 0)) {
      if (low) shadow[0] = 0;
      if (high) shadow[1] = 0;
    }
  }
}

void UnifiedBuffer::name_unwritten(int begin, int bytes, Shadow* shadow) {
  if (std::find(&shadow_[begin], &shadow_[begin] + bytes, kNeverWritten) ==
      &shadow_[begin] + bytes) {
    std::copy_n(&shadow_[begin], bytes, shadow);
    return;
  }
  if (core().has_pointers) find_pointer_writes(begin, begin + bytes);
  const Shadow cause = undefined("reads local memory that nothing has written.");
  const Shadow* own = &shadow_[begin];
  for (int i = 0; i < bytes; ++i) shadow[i] = own[i] == kNeverWritten ? cause : own[i];
}

bool UnifiedBuffer::conflicts(const Access& access, uint32_t bytes) const {
  return (access.bytes & bytes) != 0 &&
         !core().follows(static_cast<Pipe>(access.pipe), access.time);
}

bool UnifiedBuffer::read(const Local& tensor, int64_t offset, int bytes, uint8_t* data,
                         Shadow* shadow, int needed) {
  const auto begin = static_cast<int>(locate(tensor, offset, bytes, false));
  const int end = begin + bytes;
  std::memcpy(data, &data_[begin], bytes);
  const int own_begin = std::clamp<int64_t>(tensor.begin, begin, end);
  const int own_end = std::clamp<int64_t>(tensor.end, own_begin, end);
  bool is_shadowed = own_end - own_begin < bytes || any_shadow(&shadow_[begin], bytes);
  if (is_shadowed) name_unwritten(begin, bytes, shadow);
  if (own_end - own_begin < bytes) {
    const Shadow stray = undefined("reads outside its local buffer.", Report::Kind::kLocalBounds);
    std::fill(shadow, shadow + (own_begin - begin), stray);
    std::fill(shadow + (own_end - begin), shadow + bytes, stray);
  }

  const Pipe pipe = core().pipes.pipe();
  const uint32_t now = core().pipes.now();
  const int needed_end = std::min(own_end, begin + needed);
  for (int index = own_begin / kBlockBytes; index * kBlockBytes < own_end; ++index) {
    Block& block = blocks_[index];
    const uint32_t used = bytes_in_block(index, own_begin, own_end);
    if (conflicts(block.write, used)) {
      if (!is_shadowed) std::fill_n(shadow, bytes, 0);
      is_shadowed = true;
      const Shadow cause = run().causes.add(
          pipe_race("reads local memory that %s may still be writing: no wait orders them.",
                    block.write.time));
      mark_bytes(shadow, begin, index, used & block.write.bytes, cause);
    }
    if (pipe == Pipe::kScalar || index * kBlockBytes >= needed_end) continue;
    Access& last = block.reads[pipe == Pipe::kVector ? 0 : 1];
    last = {now, static_cast<uint32_t>(pipe), last.time == now ? last.bytes | used : used};
  }
  if (const LateRead* late = core().late_read; late && late->begin < end && late->end > begin) {
    if (!is_shadowed) std::fill_n(shadow, bytes, 0);
    std::fill(shadow + std::max(late->begin - begin, 0),
              shadow + (std::min(late->end, end) - begin), run().causes.add(late->cause));
    return true;
  }
  return is_shadowed && any_shadow(shadow, bytes);
}

// Those of a block's bytes that a write gives another value. For the rest, order does not matter.
uint32_t UnifiedBuffer::changed_bytes(int block, uint32_t bytes, int begin, const uint8_t* data,
                                      const Shadow* shadow) const {
  uint32_t changed = 0;
  for (; bytes != 0; bytes &= bytes - 1) {
    const int byte = block * kBlockBytes + std::countr_zero(bytes);
    if (data_[byte] != data[byte - begin] || (shadow != nullptr && shadow[byte - begin] != 0)) {
      changed |= bytes & -bytes;
    }
  }
  return changed;
}

void UnifiedBuffer::write(const Local& tensor, int64_t offset, int bytes, const uint8_t* data,
                          const Shadow* shadow) {
  const auto begin = static_cast<int>(locate(tensor, offset, bytes, true));
  const int end = begin + bytes;
  const Pipe pipe = core().pipes.pipe();
  const uint32_t now = core().pipes.now();
  // The vector pipe starts its instructions in order, so only its reads can come too early.
  const auto races = [&](const Access& access, uint32_t used) {
    return (pipe != Pipe::kVector || access.pipe != static_cast<uint32_t>(pipe)) &&
           conflicts(access, used);
  };
  for (int index = begin / kBlockBytes; index * kBlockBytes < end; ++index) {
    Block& block = blocks_[index];
    const uint32_t used = bytes_in_block(index, begin, end);
    for (const Access& reader : block.reads) {
      if (!races(reader, used)) continue;
      const uint32_t changed = changed_bytes(index, used & reader.bytes, begin, data, shadow);
      if (changed != 0) note_late_read(reader.time, index, changed);
    }
    const int low = std::max(begin, index * kBlockBytes);
    const int count = std::min(end, (index + 1) * kBlockBytes) - low;
    const uint32_t raced = races(block.write, used)
                               ? changed_bytes(index, used & block.write.bytes, begin, data, shadow)
                               : 0;
    if (shadow != nullptr) {
      std::copy_n(shadow + (low - begin), count, &shadow_[low]);
    } else if (count == kBlockBytes) {
      std::fill_n(&shadow_[low], kBlockBytes, 0);
    } else {
      std::fill_n(&shadow_[low], count, 0);
    }
    if (raced != 0) {
      const Shadow cause = run().causes.add(
          pipe_race("writes local memory that %s may still be writing: no wait orders them.",
                    block.write.time));
      mark_bytes(shadow_.data(), 0, index, raced, cause);
    }
    if (pipe == Pipe::kScalar) {
      block.write.bytes &= ~used;
    } else {
      block.write = {now, static_cast<uint32_t>(pipe),
                     block.write.time == now ? block.write.bytes | used : used};
    }
  }
  std::memcpy(&data_[begin], data, bytes);
}

Element UnifiedBuffer::get(const Local& tensor, int64_t offset, int bytes) {
  Element element;
  Shadow shadow[sizeof element.bits];
  if (read(tensor, offset, bytes, reinterpret_cast<uint8_t*>(&element.bits), shadow)) {
    element.shadow = first_shadow(shadow, bytes);
  }
  return element;
}

void UnifiedBuffer::put(const Local& tensor, int64_t offset, int bytes, const Element& element) {
  Shadow shadow[sizeof element.bits];
  std::ranges::fill(shadow, element.shadow);
  write(tensor, offset, bytes, reinterpret_cast<const uint8_t*>(&element.bits),
        element.shadow == 0 ? nullptr : shadow);
}

uint8_t* UnifiedBuffer::pointer(const Local& tensor) {
  core().has_pointers = true;
  const uint32_t end = std::min(tensor.end, bytes_);
  for (uint32_t page = tensor.begin / kPageBytes; page * kPageBytes < end; ++page) {
    poison_page(static_cast<int>(page));
  }
  return data_.data() + static_cast<int32_t>(tensor.address);
}

// The kernel may read or write through it. Undefined bytes become poison, which a write changes.
uint8_t* UnifiedBuffer::reference(const Local& tensor, int bytes) {
  core().has_pointers = true;
  const auto begin = static_cast<int>(locate(tensor, 0, bytes, false));
  const Block& block = blocks_[begin / kBlockBytes];
  if (conflicts(block.write, bytes_in_block(begin / kBlockBytes, begin, begin + bytes))) {
    fail(pipe_race("uses local memory that %s may still be writing: no wait orders them.",
                   block.write.time));
  }
  for (int byte = begin; byte < begin + bytes; ++byte) {
    if (shadow_[byte] == 0 || shadow_[byte] == kNeverWritten) continue;
    shadow_[byte] = kNeverWritten;
    data_[byte] = run().poison >> (byte % 2 * 8);
  }
  return &data_[begin];
}

}  // namespace opsieve::ascendc
