#include "properties/sizes.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

namespace opsieve {
namespace {

// A call costs about as much as this many elements, however small it is.
constexpr int64_t kCallOverhead = 2000;

constexpr int64_t kBlockBytes = 32;
// A block, a vector, usual tiles, a 16-bit length, and half and all of each chip's unified buffer.
constexpr std::array<int64_t, 12> kUnitBytes = {32,    256,   512,    2048,   8192,   32768,
                                                65536, 98304, 126976, 196608, 253952, 1 << 20};
// The chips' numbers of cores, and the limits of narrow counters.
constexpr std::array<int64_t, 14> kUnitCounts = {8,  16, 20, 24,  32,    40,    48,
                                                 56, 64, 72, 256, 32768, 65536, 1 << 20};
// Tile sizes are hidden, so every size up to this one is tried.
constexpr int64_t kSweepEnd = 300;

int64_t least_of(const Dim& dim) { return dim.choices.empty() ? dim.multiple_of : dim.choices[0]; }

// Each doubling up to `limit` is as likely as the next, among the last `doublings`.
int64_t log_uniform(Draw& draw, int64_t limit, int64_t doublings) {
  const int64_t top = std::bit_width(static_cast<uint64_t>(limit)) - 1;
  const int64_t low = int64_t{1} << draw.between(std::max<int64_t>(top - doublings, 0), top);
  return draw.between(low, std::min(2 * low - 1, limit));
}

// A multiple of a hardware unit or a threshold: exactly, one step off, or one block off.
int64_t near_a_boundary(Draw& draw, const Dim& dim, int64_t limit) {
  std::vector<int64_t> units;
  if (draw.percent(50)) units = dim.thresholds;
  std::erase_if(units, [&](int64_t unit) { return unit > limit; });
  if (units.empty()) {
    for (const int64_t bytes : kUnitBytes) units.push_back(bytes / dim.element_bytes);
    units.insert(units.end(), kUnitCounts.begin(), kUnitCounts.end());
    // Small units are the smaller size classes' business.
    std::erase_if(units, [&](int64_t unit) { return unit > limit || unit * 256 < limit; });
  }
  if (units.empty()) return draw.between(1, limit);
  const int64_t unit = draw.one_of(units);
  const int64_t times = draw.percent(50) ? 1 : log_uniform(draw, limit / unit, 8);
  const int64_t block = std::max(kBlockBytes / dim.element_bytes, dim.multiple_of);
  const int64_t step = dim.multiple_of;
  return unit * times +
         draw.one_of<int64_t>({0, 0, step, step, -step, block, -block, block + step});
}

int64_t large_size(Draw& draw, const Dim& dim, int64_t limit) {
  switch (draw.weighted({limit <= 16 * kSweepEnd ? 4 : 0, 4, 2})) {
    case 0: return draw.between(1, std::min(limit, kSweepEnd * dim.multiple_of));
    case 1: return near_a_boundary(draw, dim, limit);
    default: return log_uniform(draw, limit, 4);
  }
}

int64_t draw_size(Draw& draw, const Dim& dim, int64_t limit, bool is_large) {
  limit = std::max(std::min(limit, dim.most), least_of(dim));
  if (!dim.choices.empty()) {
    const auto fitting = std::upper_bound(dim.choices.begin(), dim.choices.end(), limit);
    return dim.choices[draw.below(fitting - dim.choices.begin())];
  }
  const int64_t step = dim.multiple_of;
  const int64_t size =
      is_large ? large_size(draw, dim, limit)
               : std::min(step * draw.one_of<int64_t>({1, 1, 1, 2, 2, 3, 3, 4, 5, 8}), limit);
  return std::clamp((size + step - 1) / step, int64_t{1}, dim.most / step) * step;
}

}  // namespace

int64_t meet_conditions(Draw& draw, const Dim& dim, int64_t size, std::vector<Condition> where) {
  std::erase_if(where, [&](const Condition& condition) { return condition.feature != dim.name; });
  const auto meets = [&](int64_t value) {
    return value >= 0 && std::all_of(where.begin(), where.end(),
                                     [&](const Condition& each) { return each.holds(value); });
  };
  if (meets(size)) return size;
  int64_t low = 1;
  int64_t high = INT32_MAX;
  int64_t step = dim.multiple_of;
  for (const Condition& condition : where) {
    using Test = Condition::Test;
    if (condition.test == Test::one_of) {
      const Value value = draw.one_of(condition.values);
      return std::holds_alternative<int64_t>(value) ? std::get<int64_t>(value) : size;
    }
    if (condition.test == Test::at_least) low = std::max(low, condition.number());
    if (condition.test == Test::at_most) high = std::min(high, condition.number());
    if (condition.test == Test::multiple_of && condition.number() <= INT32_MAX / step) {
      step = std::lcm(step, condition.number());
    }
  }
  if (high < low) return std::max<int64_t>(high, 0);
  // The size keeps its spread inside the range, where clamping would pile cases on its ends.
  if (size < low) size += low - 1;
  if (size > high) size = low + size % (high - low + 1);
  for (int64_t distance = 0; distance < 64; ++distance) {
    for (const int64_t steps : {size / step + distance, size / step - distance}) {
      if (steps > 0 && meets(steps * step)) return steps * step;
    }
  }
  return size;
}

const std::vector<SizeClass>& size_classes() {
  static const std::vector<SizeClass> kClasses = {
      {"tiny", 64}, {"small", 1 << 11}, {"medium", 1 << 16}, {"large", 1 << 21}, {"huge", 1 << 24}};
  return kClasses;
}

const SizeClass& draw_size_class(Draw& draw, int64_t most_elements) {
  std::vector<int64_t> weights;
  for (const SizeClass& each : size_classes()) {
    // A case takes about a quarter of what its class allows.
    const int64_t cost = kCallOverhead + each.elements / 4;
    if (weights.empty() || each.elements <= most_elements) weights.push_back((1 << 25) / cost);
  }
  return size_classes()[draw.weighted(weights)];
}

const SizeClass& size_class_of(int64_t elements) {
  return *std::find_if(size_classes().begin(), size_classes().end() - 1,
                       [&](const SizeClass& each) { return elements <= each.elements; });
}

std::vector<int64_t> draw_sizes(Draw& draw, const std::vector<Dim>& dims, int64_t budget,
                                const std::vector<Condition>& where) {
  const auto count = std::ssize(dims);
  std::vector<size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  for (int64_t i = count - 1; i > 0; --i) std::swap(order[i], order[i - draw.between(0, i)]);
  // A dimension with few sizes cannot use what the others leave, and a pinned one takes its share
  // whatever is left, so these go first.
  std::stable_partition(order.begin(), order.end(), [&](size_t i) {
    return !dims[i].choices.empty() ||
           std::any_of(where.begin(), where.end(), [&](const Condition& condition) {
             return condition.feature == dims[i].name && condition.test == Condition::Test::one_of;
           });
  });
  const auto large_ones = draw.one_of<int64_t>({1, 1, 1, 1, 1, 1, 2, 2, 2, count});
  const int64_t empty_one = draw.one_in(40) ? draw.between(0, count - 1) : -1;

  // How many times larger than the least the case can still grow.
  int64_t room = budget;
  for (const Dim& dim : dims) room = std::max<int64_t>(room / least_of(dim), 1);
  std::vector<int64_t> sizes(count);
  for (int64_t position = 0; position < count; ++position) {
    const Dim& dim = dims[order[position]];
    const bool is_large = count - position <= large_ones;
    const int64_t share = is_large && position < count - 1 ? log_uniform(draw, room, 64) : room;
    // Every listed size gets its turn in the small cases too, though it passes the budget.
    const int64_t growth = dim.choices.empty() ? share : std::max<int64_t>(share, 8);
    int64_t size = draw_size(draw, dim, growth * least_of(dim), is_large);
    if (position == empty_one && dim.may_be_empty) size = 0;
    size = meet_conditions(draw, dim, size, where);
    room = std::max<int64_t>(room * least_of(dim) / std::max<int64_t>(size, least_of(dim)), 1);
    sizes[order[position]] = size;
  }
  return sizes;
}

}  // namespace opsieve
