#include "properties/generate/sizes.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "core/features.h"
#include "core/util/lists.h"

namespace opsieve {
namespace {

using Reach = SizeClass::Reach;

constexpr std::array<SizeClass, 10> kClasses = {{
    {"tiny", 1 << 6, 0, 6},
    {"small", 1 << 11, 1 << 8, 6},
    {"sweep", 1 << 15, 1 << 9, 10, Reach::sweep},
    {"medium", 1 << 16, 1 << 13, 12},
    {"broad", 1 << 18, 1 << 16, 16, Reach::broad},
    {"tall", 1 << 20, 1 << 17, 14, Reach::tall},
    {"large", 1 << 20, 1 << 18, 12},
    {"huge", 1 << 22, 1 << 20, 20, Reach::full},
    {"vast", 1 << 25, 1 << 22, 4},
    // Far more costly than this, but whoever raises --max-bytes so far is waiting for one.
    {"giant", int64_t{1} << 33, 1 << 25, 12, Reach::full},
}};
// A call costs about as much as this many elements, however small it is.
constexpr int64_t kCallOverhead = 4000;
// The most bytes of input that one element of the main tensor comes with: four f32 tensors, one
// of them a view of a tensor twice its size.
constexpr int64_t kBytesPerElement = 32;
// The most that a 16-bit index can count.
constexpr int64_t kTall = 1 << 16;

constexpr int64_t kBlockBytes = 32;
// A block, a vector, usual tiles, a 16-bit length, and half and all of each chip's unified buffer.
constexpr std::array<int64_t, 12> kUnitBytes = {32,    256,   512,    2048,   8192,   32768,
                                                65536, 98304, 126976, 196608, 253952, 1 << 20};
// The chips' numbers of cores, and the limits of narrow counters.
constexpr std::array<int64_t, 14> kUnitCounts = {8,  16, 20, 24,  32,    40,    48,
                                                 56, 64, 72, 256, 32768, 65536, 1 << 20};
constexpr std::array<int64_t, 5> kCoreCounts = {40, 48, 56, 64, 72};
constexpr int64_t kSweepEnd = 300;
// No condition names a larger number.
constexpr int64_t kLargestSize = int64_t{1} << 54;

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
  // Kernels also work in slices of a round number of elements, whatever their bytes.
  const int64_t slice = int64_t{8} << draw.between(0, 4);
  return unit * times + draw.one_of<int64_t>({0, 0, step, step, -step, block, -block, block + step,
                                              slice, -slice, -slice});
}

int64_t large_size(Draw& draw, const Dim& dim, int64_t limit) {
  switch (draw.weighted({limit <= 16 * kSweepEnd ? 2 : 0, 5, 2})) {
    case 0: return draw.between(1, std::min(limit, kSweepEnd * dim.multiple_of));
    case 1: return near_a_boundary(draw, dim, limit);
    default: return log_uniform(draw, limit, 4);
  }
}

// A little above `floor`: by one step, by a round number, or by any.
int64_t just_above(Draw& draw, int64_t floor) {
  const int64_t round = std::min<int64_t>(std::bit_ceil<uint64_t>(floor / 4 + 1), 4096);
  return draw.one_of({floor + 1, (floor / round + 1) * round,
                      floor + draw.between(2, floor / 4 + 2),
                      floor + draw.between(2, floor / 4 + 2)});
}

// The nearest size, at or above this one if there is one, that the dimension can have.
int64_t fitted(const Dim& dim, int64_t size) {
  if (!dim.choices.empty())
    return *std::lower_bound(dim.choices.begin(), dim.choices.end() - 1, size);
  const int64_t step = dim.multiple_of;
  return std::clamp((size + step - 1) / step, int64_t{1}, dim.most / step) * step;
}

int64_t draw_size(Draw& draw, const Dim& dim, int64_t limit, bool is_large) {
  limit = std::max(std::min(limit, dim.most), least_of(dim));
  if (!dim.choices.empty()) {
    const auto fitting = std::upper_bound(dim.choices.begin(), dim.choices.end(), limit);
    return dim.choices[draw.in_turn(fitting - dim.choices.begin())];
  }
  const int64_t few = dim.multiple_of * draw.one_of<int64_t>({1, 1, 1, 2, 2, 3, 3, 4, 5, 8});
  return fitted(dim, is_large ? large_size(draw, dim, limit) : std::min(few, limit));
}

// Shares out the room between the dimensions, one after another. The large ones come last, so that
// they can take what the others leave.
class Sharing {
 public:
  Sharing(Draw& draw, const std::vector<Dim>& dims, const SizePlan& plan, int64_t room,
          const Conditions& where)
      : draw_(draw), dims_(dims), plan_(plan), where_(where), room_(static_cast<double>(room)) {
    for (const Dim& dim : dims) room_ /= static_cast<double>(least_of(dim));
  }

  std::vector<int64_t> sizes() {
    const std::vector<size_t> order = draw_order();
    const auto count = std::ssize(dims_);
    const int64_t large_ones = std::min(draw_large_ones(), count);
    const int64_t empty_one =
        !plan_.is_expensive() && draw_.one_in(40) ? draw_.between(0, count - 1) : -1;
    std::vector<int64_t> sizes(count);
    for (int64_t position = 0; position < count; ++position) {
      const Dim& dim = dims_[order[position]];
      const int64_t left = count - position;
      int64_t size = left == 1            ? last_size(dim)
                     : left <= large_ones ? shared_size(dim, left)
                                          : small_size(dim);
      if (position == empty_one && dim.may_be_empty) size = 0;
      size = meet_conditions(draw_, dim, size, where_);
      room_ *=
          static_cast<double>(least_of(dim)) / static_cast<double>(std::max(size, least_of(dim)));
      sizes[order[position]] = size;
    }
    return sizes;
  }

 private:
  Reach reach() const { return plan_.size_class->reach; }
  // How many times larger than the least the case can still grow.
  int64_t room() const { return std::max<int64_t>(static_cast<int64_t>(room_), 1); }

  std::vector<size_t> draw_order() {
    std::vector<size_t> order(dims_.size());
    std::iota(order.begin(), order.end(), 0);
    const auto weights =
        transformed(dims_, [&](const Dim& dim) { return plan_.is_expensive() ? dim.weight : 1; });
    std::swap(order.back(), order[draw_.weighted_in_turn(weights)]);
    for (size_t i = order.size() - 1; i-- > 1;)
      std::swap(order[i], order[i - draw_.in_turn(i + 1)]);
    // A dimension with few sizes cannot use what the others leave, and a pinned one takes its share
    // whatever is left, so these go first.
    std::stable_partition(order.begin(), order.end(), [&](size_t i) {
      const auto pins_it = [&](const Condition& condition) {
        return condition.feature == dims_[i].name && condition.test == Condition::Test::one_of;
      };
      return !dims_[i].choices.empty() || std::ranges::any_of(where_, pins_it) ||
             (reach() == Reach::tall && dims_[i].most <= kTall);
    });
    return order;
  }

  int64_t draw_large_ones() {
    if (reach() == Reach::sweep || reach() == Reach::tall) return 1;
    if (reach() == Reach::broad) return 2;
    // The tall and the medium cases have one large dimension; the larger ones are there for two.
    const int64_t lone = plan_.is_expensive() ? 2 : 6;
    return std::array{int64_t{1}, int64_t{2},
                      std::ssize(dims_)}[draw_.weighted_in_turn({lone, 5, 2})];
  }

  int64_t small_size(const Dim& dim) {
    int64_t growth = room();
    if (reach() == Reach::tall) {
      // One other dimension of 2 is enough to tell a row from an element.
      growth = std::min<int64_t>(room() / (kTall + 1), has_grown_ ? 1 : 2);
    }
    if (reach() == Reach::broad) growth = has_grown_ ? 1 : 2;
    if (reach() == Reach::sweep) growth = room() / kSweepEnd / (plan_.is_in_blocks ? 16 : 1);
    // Every listed size gets its turn in the small cases too, though it passes the budget.
    if (!dim.choices.empty() && reach() != Reach::sweep) growth = std::max<int64_t>(growth, 8);
    const int64_t size = draw_size(draw_, dim, growth * least_of(dim), false);
    has_grown_ |= size > least_of(dim);
    return size;
  }

  // One of `sharers` dimensions that are all to be large.
  int64_t shared_size(const Dim& dim, int64_t sharers) {
    if (!dim.choices.empty()) return small_size(dim);
    // With a row for each core, or for over half of them, each core has the widest rows it can get.
    if (reach() == Reach::full && draw_.in_turn(3) == 2) {
      const int64_t cores = kCoreCounts[draw_.below(kCoreCounts.size())];
      return fitted(dim, draw_.one_of({cores / 2 + 1, cores / 2 + 1, cores, cores + 1}));
    }
    const int64_t doublings = std::bit_width(static_cast<uint64_t>(room()));
    // From half an even share of the doublings to one and a half.
    const int64_t taken =
        (doublings + static_cast<int64_t>(draw_.in_turn(2 * doublings + 1))) / (2 * sharers);
    const int64_t share = least_of(dim) << taken;
    return draw_.percent(60) ? fitted(dim, just_above(draw_, share))
                             : draw_size(draw_, dim, 2 * share, true);
  }

  int64_t last_size(const Dim& dim) {
    const int64_t limit = room() * least_of(dim);
    if (reach() == Reach::sweep) {
      const bool is_in_blocks = plan_.is_in_blocks || !dim.choices.empty();
      const int64_t step =
          std::max(dim.multiple_of, is_in_blocks ? kBlockBytes / dim.element_bytes : 1);
      int64_t steps = plan_.steps % (std::min(dim.most / step, kSweepEnd) + 1);
      // Beside a row that must be wide, the far end of a sweep would take most of a run's time.
      if (const int64_t affordable = limit / step;
          dim.choices.empty() && steps > 4 * affordable && !draw_.one_in(4))
        steps = 1 + steps % std::max<int64_t>(affordable, 1);
      return steps == 0 && dim.may_be_empty ? 0 : fitted(dim, steps * step);
    }
    if (reach() == Reach::full) return fitted(dim, just_above(draw_, limit / 4));
    // The vast class is tall too, where it can be, since its rows may be as wide as documented.
    const bool is_tall =
        reach() == Reach::tall || (plan_.size_class->elements > 1 << 22 && draw_.percent(50));
    if (is_tall && 2 * limit > kTall) {
      return fitted(dim,
                    just_above(draw_, limit > 2 * kTall && draw_.one_in(10) ? 2 * kTall : kTall));
    }
    const bool fills = plan_.is_expensive() && draw_.percent(50);
    return fills ? fitted(dim, just_above(draw_, limit / 2)) : draw_size(draw_, dim, limit, true);
  }

  Draw& draw_;
  const std::vector<Dim>& dims_;
  const SizePlan& plan_;
  const Conditions& where_;
  double room_;
  bool has_grown_ = false;
};

// The least and the most that the conditions allow `elements` to be.
std::pair<int64_t, int64_t> range_of_elements(const Conditions& where) {
  int64_t least = 0;
  int64_t most = INT64_MAX;
  for (const Condition& condition : where) {
    if (condition.feature != kElements) continue;
    const bool is_list = condition.test == Condition::Test::one_of;
    int64_t low = INT64_MAX;
    int64_t high = 0;
    for (const Value& value : condition.values) {
      const auto* whole = std::get_if<int64_t>(&value);
      low = std::min(low, whole != nullptr ? *whole : 0);
      high = std::max(high, whole != nullptr ? *whole : INT64_MAX);
    }
    if (is_list || condition.test == Condition::Test::at_least) least = std::max(least, low);
    if (is_list || condition.test == Condition::Test::at_most) most = std::min(most, high);
  }
  return {least, most};
}

}  // namespace

std::vector<Dim> dims_like(const std::vector<Expression>& names, Dim like) {
  return transformed(names, [&](const Expression& name) {
    like.name = name.name();
    return like;
  });
}

int64_t meet_conditions(Draw& draw, const Dim& dim, int64_t size, const Conditions& where) {
  return meet_conditions_on(draw, dim.name, size, where, dim);
}

int64_t meet_conditions_on(Draw& draw, const Feature& feature, int64_t size, Conditions where,
                           const Dim& dim) {
  std::erase_if(where, [&](const Condition& condition) { return condition.feature != feature; });
  const auto meets = [&](int64_t value) {
    return value >= 0 &&
           std::ranges::all_of(where, [&](const Condition& each) { return each.holds(value); });
  };
  if (meets(size)) return size;
  int64_t low = 1;
  int64_t high = kLargestSize;
  int64_t step = dim.multiple_of;
  int64_t remainder = 0;
  for (const Condition& condition : where) {
    using Test = Condition::Test;
    if (condition.test == Test::one_of) {
      const Value value = draw.one_of(condition.values);
      if (format_value(value) == kPowerOfTwo) {
        size = std::max<int64_t>(std::bit_floor<uint64_t>(size), step);
        continue;
      }
      return std::holds_alternative<int64_t>(value) ? std::get<int64_t>(value) : size;
    }
    if (condition.test == Test::at_least) low = std::max(low, condition.number());
    if (condition.test == Test::at_most) high = std::min(high, condition.number());
    if (condition.test == Test::multiple_of && condition.number() <= INT32_MAX / step) {
      step = std::lcm(step, condition.number());
      remainder = condition.remainder();
    }
  }
  if (high < low) return std::max<int64_t>(high, 0);
  // The size keeps its spread inside the range, where clamping would pile cases on its ends.
  if (size < low) size += low - 1;
  if (size > high) size = low + size % (high - low + 1);
  for (int64_t distance = 0; distance < 64; ++distance) {
    for (const int64_t steps : {size / step + distance, size / step - distance}) {
      const int64_t near = steps * step + remainder;
      if (near > 0 && meets(near)) return near;
    }
  }
  return size;
}

int64_t SizePlan::room(int64_t cost, int64_t factor) const {
  const bool minds_cost = size_class->reach != Reach::full;
  const int64_t elements = std::min(size_class->elements / (minds_cost ? cost : 1), most_elements);
  return std::max<int64_t>(elements / factor, 1);
}

std::span<const SizeClass> size_classes() { return kClasses; }

SizePlan draw_size_plan(Draw& draw, int64_t max_bytes, const Conditions& where) {
  const auto [least, most] = range_of_elements(where);
  // One for each class up to the largest that is wanted.
  std::vector<int64_t> weights;
  // The most elements that a general class has had room for so far.
  int64_t covered = 0;
  for (const SizeClass& each : kClasses) {
    const bool fits = std::min(each.elements, most) * kBytesPerElement <= max_bytes ||
                      max_bytes >= kLeastBytesForGiants;
    const bool is_needed = each.cost <= most || (each.reach == Reach::any && covered < most);
    if (!weights.empty() && !(fits && is_needed)) continue;
    if (!weights.empty() && kClasses[weights.size() - 1].elements < least) weights.back() = 0;
    weights.resize(&each - kClasses.data());
    weights.push_back((each.share << 26) / (kCallOverhead + each.cost));
    if (each.reach == Reach::any) covered = each.elements;
  }
  size_t index = std::min(draw.stratum(weights), weights.size() - 1);
  while (index + 1 < weights.size() && weights[index] == 0) ++index;
  SizePlan plan{.size_class = &kClasses[index], .most_elements = most};
  if (plan.size_class->reach == Reach::sweep) {
    plan.steps = static_cast<int64_t>(draw.in_turn(kSweepEnd + 1));
    plan.is_in_blocks = draw.in_turn(4) == 3;
  }
  return plan;
}

std::string_view size_class_of(const Named<Shape>& inputs) {
  const int64_t elements = most_elements_of(inputs);
  bool is_tall = false;
  for (const auto& [name, shape] : inputs) {
    for (const int64_t extent : shape) is_tall |= extent > kTall;
  }
  const auto holds_it = [&](const SizeClass& each) {
    return elements <= each.elements && each.reach != Reach::sweep &&
           (each.reach != Reach::tall || is_tall) && (each.reach != Reach::broad || !is_tall);
  };
  return std::find_if(kClasses.begin(), kClasses.end() - 1, holds_it)->name;
}

std::vector<int64_t> draw_sizes(Draw& draw, const std::vector<Dim>& dims, const SizePlan& plan,
                                int64_t room, const Conditions& where) {
  return Sharing(draw, dims, plan, room, where).sizes();
}

}  // namespace opsieve
