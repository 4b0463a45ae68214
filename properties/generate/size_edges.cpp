#include "properties/generate/size_edges.h"

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "core/util/lists.h"

namespace opsieve {
namespace {

// A block, a vector, usual tiles, a 16-bit length, and half and all of each chip's unified buffer.
constexpr std::array<int64_t, 12> kUnitBytes = {32,    256,   512,    2048,   8192,   32768,
                                                65536, 98304, 126976, 196608, 253952, 1 << 20};
// The chips' numbers of cores, and the limits of narrow counters.
constexpr std::array<int64_t, 14> kUnitCounts = {8,  16, 20, 24,  32,    40,    48,
                                                 56, 64, 72, 256, 32768, 65536, 1 << 20};

constexpr int64_t kVectorBytes = 256;

int64_t unified_buffer_bytes(Draw& draw, Chip chip) {
  if (chip == Chip::generic) chip = draw.in_turn(2) == 0 ? Chip::a2 : Chip::ascend950;
  return chip == Chip::a2 ? 196608 : 253952;
}

// What one element of a tile takes in all of a kernel's buffers: the queues of its inputs and
// outputs, single or double, and its temporaries in f32.
int64_t bytes_in_all_buffers(Draw& draw, int64_t element_bytes) {
  const int64_t queues = 2 + static_cast<int64_t>(draw.weighted_in_turn({4, 4, 3, 2, 1}));
  const int64_t depth = draw.one_of<int64_t>({2, 2, 1});
  const auto temporaries = static_cast<int64_t>(draw.weighted({2, 4, 4, 3, 2, 1, 1}));
  // A quantised tensor or a mask has narrower elements than the rest.
  const int64_t narrow = draw.percent(30) ? depth * draw.between(1, 2) : 0;
  return queues * depth * element_bytes + 4 * temporaries + narrow;
}

int64_t likely_tile(Draw& draw, const Dim& dim, Chip chip) {
  // Some kernels have a round number in their source.
  if (draw.one_in(8)) return 512 * draw.between(1, 32);
  const int64_t buffer = unified_buffer_bytes(draw, chip);
  const int64_t bytes = bytes_in_all_buffers(draw, dim.element_bytes);
  const auto reserve =
      draw.one_of<int64_t>({0, 256, 512, 1024, 1024, 2048, 4096, 8192, 16384,
                            kBlockBytes * draw.between(1, 64), 1024 * draw.between(1, 32)});
  const auto alignment = draw.one_of<int64_t>(
      {kBlockBytes / dim.element_bytes, kBlockBytes / dim.element_bytes, kBlockBytes,
       kVectorBytes / 4, kVectorBytes / 4, kVectorBytes / dim.element_bytes, 512});
  return (buffer - reserve) / bytes / alignment * alignment;
}

}  // namespace

int64_t log_uniform(Draw& draw, int64_t limit, int64_t doublings) {
  const int64_t top = std::bit_width(static_cast<uint64_t>(limit)) - 1;
  const int64_t low = int64_t{1} << draw.between(std::max<int64_t>(top - doublings, 0), top);
  return draw.between(low, std::min(2 * low - 1, limit));
}

int64_t near_a_boundary(Draw& draw, const Dim& dim, int64_t limit) {
  std::vector<int64_t> units;
  if (draw.percent(50)) units = dim.thresholds;
  std::erase_if(units, [&](int64_t unit) { return unit > limit; });
  if (units.empty()) {
    for (const int64_t bytes : kUnitBytes) units.push_back(bytes / dim.element_bytes);
    units.insert(units.end(), kUnitCounts.begin(), kUnitCounts.end());
    // Small units are the smaller strata's business.
    std::erase_if(units, [&](int64_t unit) { return unit > limit || unit * 256 < limit; });
  }
  if (units.empty()) return draw.between(1, limit);
  const int64_t unit = draw.one_of(units);
  const int64_t times = draw.percent(50) ? 1 : log_uniform(draw, limit / unit, 8);
  const int64_t block = std::max(kBlockBytes / dim.element_bytes, dim.multiple_of);
  const int64_t step = dim.multiple_of;
  // Kernels also work in slices of a round number of elements, whatever their bytes.
  const int64_t slice = int64_t{8} << draw.between(0, 4);
  return unit * times + draw.one_of<int64_t>({0, 0, step, step, -step, block, -block, block + step,
                                              slice, -slice, -slice});
}

int64_t some_tiles(Draw& draw, const Dim& dim, Chip chip, int64_t limit) {
  const int64_t tile = likely_tile(draw, dim, chip);
  if (tile > limit) return near_a_boundary(draw, dim, limit);
  // One tile often has a path of its own. The third is the first to reuse a double buffer.
  const int64_t times = std::min(draw.one_of<int64_t>({1, 2, 2, 2, 2, 3, 3, 4}), limit / tile);
  const int64_t block = kBlockBytes / dim.element_bytes;
  return times * tile + draw.one_of<int64_t>({0, 0, 0, 0, 0, 0, 0, 0, 1, -dim.multiple_of, -block});
}

int64_t near_a_wrap(Draw& draw, const Dim& dim, int64_t limit) {
  // A field has 8, 12, 15 or 16 bits, and counts the tensor's elements, or them widened to f32.
  std::vector<int64_t> wraps;
  for (const int64_t count : {1 << 8, 1 << 8, 1 << 12, 1 << 15, 1 << 16, 1 << 16, 1 << 16}) {
    wraps.push_back(count);
    for (const int64_t unit : {int64_t{1}, kBlockBytes, kVectorBytes}) {
      for (const int64_t bytes : {dim.element_bytes, dim.element_bytes, int64_t{4}})
        wraps.push_back(count * unit / bytes);
    }
  }
  std::erase_if(wraps, [&](int64_t wrap) { return wrap > limit || wrap * 32 <= limit; });
  if (wraps.empty()) return draw.between(1, limit);
  std::ranges::sort(wraps);
  const int64_t wrap = wraps[draw.in_turn(wraps.size())];
  const int64_t block = std::max(kBlockBytes / dim.element_bytes, dim.multiple_of);
  // Below, a size passes a test and is then rounded up. Above, a gap is a stride less a tile.
  switch (draw.weighted_in_turn({2, 2, 1, 2, 1, 2})) {
    case 0: return wrap;
    case 1: return wrap - draw.between(dim.multiple_of, block);
    case 2: return wrap - log_uniform(draw, std::max<int64_t>(wrap / 16, 1), 8);
    case 3: return wrap + draw.between(1, 2 * block);
    case 4: return wrap + block * draw.between(1, 8);
    default: return wrap + log_uniform(draw, std::max<int64_t>(wrap / 4, 1), 8);
  }
}

int64_t rows_for_each_core(Draw& draw, Chip chip) {
  const int64_t cores = chip == Chip::a2          ? draw.one_of<int64_t>({40, 48})
                        : chip == Chip::ascend950 ? draw.one_of<int64_t>({56, 64, 72})
                                                  : draw.one_of<int64_t>({40, 48, 56, 64, 72});
  const auto rounds = static_cast<int64_t>(draw.weighted_in_turn({2, 5, 3, 1}));
  // With over half of the cores in use, no row is shared between two.
  if (rounds == 0) return draw.one_of({cores / 2 + 1, cores / 2 + 1, cores});
  return rounds * cores + draw.one_of<int64_t>({1, 1, draw.between(2, cores), cores});
}

}  // namespace opsieve
