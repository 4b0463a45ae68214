#include "properties/generate/size_edges.h"

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "core/util/lists.h"

namespace opsieve {
namespace {

constexpr int64_t kVectorBytes = 256;
constexpr int64_t kLeastTile = 1024;

struct Hardware {
  int64_t buffer_bytes;
  // The vector cores of the chip's models.
  std::vector<int64_t> cores;
};

const Hardware kA2{196608, {40, 48}};
const Hardware k950{253952, {56, 64, 72}};

const Hardware& draw_hardware(Draw& draw, Chip chip) {
  return (chip == Chip::generic ? draw.in_turn(2) == 0 : chip == Chip::a2) ? kA2 : k950;
}

// In elements of this size.
std::vector<int64_t> hardware_units(int64_t element_bytes) {
  // A block, a vector, usual tiles and a 16-bit length.
  std::vector<int64_t> bytes = {kBlockBytes, kVectorBytes, 512, 2048, 8192, 32768, 65536, 1 << 20};
  // Small numbers of cores, the A2's cube cores, and the limits of narrow counters.
  std::vector<int64_t> units = {8, 16, 20, 24, 32, 256, 32768, 65536, 1 << 20};
  for (const Hardware* each : {&kA2, &k950}) {
    bytes.insert(bytes.end(), {each->buffer_bytes / 2, each->buffer_bytes});
    units.insert(units.end(), each->cores.begin(), each->cores.end());
  }
  for (const int64_t each : bytes) units.push_back(each / element_bytes);
  return units;
}

// What one element of a tile takes in all of a kernel's buffers: the queues of its inputs and
// outputs, single or double, and its temporaries in f32.
int64_t bytes_in_all_buffers(Draw& draw, const Dim& dim) {
  const int64_t depth = draw.one_of<int64_t>({2, 2, 1});
  const auto temporaries = static_cast<int64_t>(draw.weighted_in_turn({2, 4, 4, 3, 2, 1, 1}));
  // A kernel need not have a queue for each of its tensors.
  const int64_t queued = dim.tensors_bytes > 0 && draw.percent(75)
                             ? dim.tensors_bytes
                             : dim.element_bytes * draw.one_of<int64_t>({2, 2, 3, 3, 4, 4, 5, 6}) +
                                   draw.one_of<int64_t>({0, 0, 0, 0, 1, 2});
  return queued * depth + 4 * temporaries;
}

// Of the unified buffer. The round amounts are the commonest in the vendor's published tiling code.
int64_t reserved_bytes(Draw& draw) {
  constexpr std::array<int64_t, 6> kRound = {0, 1024, 8192, 256, 2048, 16384};
  const size_t index = draw.weighted_in_turn({6, 6, 3, 2, 1, 1, 2});
  if (index < kRound.size()) return kRound[index];
  const auto unit = draw.one_of<int64_t>({kBlockBytes, 1024});
  return unit * draw.between(1, 32);
}

// The most elements that the unified buffer could hold.
int64_t likely_room(Draw& draw, const Dim& dim, Chip chip) {
  // A kernel changes course where a row stops fitting, and then uses that room for its tiles.
  std::vector<int64_t> known = dim.thresholds;
  std::erase_if(known, [&](int64_t size) { return size < kLeastTile || 2 * size > dim.most; });
  if (!known.empty() && draw.percent(50)) return known[draw.in_turn(known.size())];
  const int64_t buffer = draw_hardware(draw, chip).buffer_bytes;
  const int64_t bytes = bytes_in_all_buffers(draw, dim);
  return (buffer - reserved_bytes(draw)) / bytes;
}

int64_t likely_tile(Draw& draw, const Dim& dim, Chip chip) {
  // Some kernels have a round number in their source.
  if (draw.one_in(10)) return 512 * draw.between(1, 32);
  const int64_t room = likely_room(draw, dim, chip);
  const auto alignment = draw.one_of<int64_t>(
      {kBlockBytes / dim.element_bytes, kBlockBytes / dim.element_bytes, kBlockBytes, kBlockBytes,
       kVectorBytes / 4, kVectorBytes / 4, kVectorBytes / dim.element_bytes, 512});
  return std::max<int64_t>(room / alignment, 1) * alignment;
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
    units = hardware_units(dim.element_bytes);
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
  // A run has time for only a few of the largest. Most go well past the last wrap, since that
  // shows every fault that lasts from a wrap on.
  const bool is_rare = limit > 4 * kTall;
  // A tensor's elements, or the same widened to f32.
  const int64_t bytes = draw.one_in(is_rare ? 8 : 3) ? 4 : dim.element_bytes;
  // A vector instruction has 8 bits for its stride in blocks, and for its repeats. A copy has 12
  // for its rows, and 16 for a length or a gap. A kernel's own variables may be signed.
  std::vector<int64_t> wraps = {1 << 8,
                                (kBlockBytes << 8) / bytes,
                                (kVectorBytes << 8) / bytes,
                                1 << 12,
                                kTall / 2 / bytes,
                                kTall / 2,
                                kTall / bytes,
                                kTall,
                                kTall * kBlockBytes / bytes};
  std::erase_if(wraps, [&](int64_t wrap) { return wrap > limit || wrap * 32 <= limit; });
  if (wraps.empty()) return draw.between(1, limit);
  std::ranges::sort(wraps);
  const int64_t wrap = wraps[draw.in_turn(wraps.size())];
  const int64_t block = std::max(kBlockBytes / dim.element_bytes, dim.multiple_of);
  // Below, a size passes a test and is then rounded up. Above, a gap is a stride less a tile.
  switch (draw.weighted_in_turn({is_rare ? 16 : 4, 2, 2, 1, 2, 1})) {
    case 0: return wrap + log_uniform(draw, std::max<int64_t>(wrap / 4, 1), is_rare ? 2 : 5);
    case 1: return wrap;
    case 2: return wrap - draw.between(dim.multiple_of, block);
    case 3: return wrap - log_uniform(draw, std::max<int64_t>(wrap / 16, 1), 8);
    case 4: return wrap + draw.between(1, 2 * block);
    default: return wrap + block * draw.between(1, 8);
  }
}

int64_t rows_for_each_core(Draw& draw, Chip chip) {
  const int64_t cores = draw.one_of(draw_hardware(draw, chip).cores);
  const auto rounds = static_cast<int64_t>(draw.weighted_in_turn({2, 5, 3, 1}));
  // With over half of the cores in use, no row is shared between two.
  if (rounds == 0) return draw.one_of({cores / 2 + 1, cores / 2 + 1, cores});
  return rounds * cores + draw.one_of<int64_t>({1, 1, draw.between(2, cores), cores});
}

}  // namespace opsieve
