#include "reference/bounds/elements.h"

#include <algorithm>
#include <cstring>

namespace opsieve {
namespace {

constexpr int64_t kCacheLine = 64;

// Formulas take blocks from many rows in turn, which the processor does not foresee. This asks for
// what lies `ahead` of a run.
void prefetch(const Tensor& view, const void* run, int64_t bytes, int64_t ahead) {
  const auto* start = static_cast<const std::byte*>(run);
  const int64_t end = std::min(ahead + bytes, view.storage.get() + view.storage_bytes - start);
  for (int64_t at = ahead; at < end; at += kCacheLine) __builtin_prefetch(start + at, 0, 2);
}

// Runs are often a few cache lines long, and then a call to memcpy costs more than the copy.
void copy_run(void* to, const void* from, int64_t bytes) {
  if (bytes % kCacheLine != 0) return (void)std::memcpy(to, from, bytes);
  for (int64_t at = 0; at < bytes; at += kCacheLine) {
    std::memcpy(static_cast<char*>(to) + at, static_cast<const char*>(from) + at, kCacheLine);
    asm("");  // Else the compiler makes one call of the loop.
  }
}

template <class Bits>
const std::byte* gather(const Tensor& view, Span span, std::byte* room) {
  const auto* source = reinterpret_cast<const Bits*>(view.storage.get());
  const int64_t block_bytes = span.count * sizeof(Bits);
  const std::byte* where = room;
  Runs(view).each(span.begin, span.count,
                  [&](int64_t first, int64_t stride, int64_t length, int64_t done) {
                    Bits* target = reinterpret_cast<Bits*>(room) + done;
                    if (stride == 1 && length == span.count) {
                      where = reinterpret_cast<const std::byte*>(source + first);
                      prefetch(view, where, block_bytes, block_bytes);
                    } else if (stride == 1 && length >= 16) {
                      copy_run(target, source + first, length * sizeof(Bits));
                      prefetch(view, source + first, length * sizeof(Bits), 4 * block_bytes);
                    } else if (stride == 0) {
                      std::fill_n(target, length, Bits{source[first]});
                    } else {
                      for (int64_t i = 0; i < length; ++i) target[i] = source[first + i * stride];
                    }
                  });
  return where;
}

}  // namespace

const std::byte* elements_of(const Tensor& view, Span span, ElementRoom& room) {
  const int64_t size = size_of(view.dtype);
  if (view.is_dense()) {
    const std::byte* block = view.data() + span.begin * size;
    prefetch(view, block, span.count * size, span.count * size);
    return block;
  }
  if (size == 4) return gather<uint32_t>(view, span, room.bytes.data());
  return size == 2 ? gather<uint16_t>(view, span, room.bytes.data())
                   : gather<uint8_t>(view, span, room.bytes.data());
}

}  // namespace opsieve
