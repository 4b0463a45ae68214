#include "properties/generate/sizes.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <ranges>

#include "core/features.h"
#include "core/util/lists.h"
#include "properties/generate/size_edges.h"

namespace opsieve {
namespace {

using Reach = Way::Reach;

// No condition names a larger number.
constexpr int64_t kLargestSize = int64_t{1} << 54;

int64_t least_of(const Dim& dim) { return dim.choices.empty() ? dim.multiple_of : dim.choices[0]; }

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
      : draw_(draw),
        dims_(dims),
        plan_(plan),
        way_(plan.stratum->way),
        where_(where),
        room_(static_cast<double>(room)),
        sizes_(dims.size()) {
    for (const Dim& dim : dims) room_ /= static_cast<double>(least_of(dim));
  }

  std::vector<int64_t> sizes() && {
    const std::vector<size_t> order = draw_order();
    const auto count = std::ssize(dims_);
    const int64_t large_ones = std::min(draw_large_ones(), count);
    const int64_t empty_one =
        !plan_.is_expensive() && draw_.one_in(40) ? draw_.between(0, count - 1) : -1;
    for (int64_t position = 0; position < count; ++position) {
      const Dim& dim = dims_[order[position]];
      const int64_t left = count - position;
      const int64_t size = left == 1            ? last_size(order[position])
                           : left <= large_ones ? shared_size(dim, left)
                                                : small_size(dim);
      set(order[position], position == empty_one && dim.may_be_empty ? 0 : size);
    }
    // The last dimension may have had a limit of its own.
    for (const size_t i : order | std::views::reverse) {
      if (way_.fills && room() > 4) grow(i);
    }
    return std::move(sizes_);
  }

 private:
  // How many times larger than the least the case can still grow.
  int64_t room() const { return std::max<int64_t>(static_cast<int64_t>(room_), 1); }

  void set(size_t i, int64_t size) {
    size = meet_conditions(draw_, dims_[i], size, where_);
    const auto counted = [&](int64_t each) {
      return static_cast<double>(std::max(each, least_of(dims_[i])));
    };
    room_ *= counted(sizes_[i]) / counted(size);
    sizes_[i] = size;
  }

  void grow(size_t i) {
    const auto enough = static_cast<int64_t>(room_ * static_cast<double>(sizes_[i]) / 4);
    if (dims_[i].choices.empty()) set(i, fitted(dims_[i], just_above(draw_, enough)));
  }

  // How likely each dimension is to be the largest.
  std::vector<int64_t> weights() const {
    auto all =
        transformed(dims_, [&](const Dim& dim) { return plan_.is_expensive() ? dim.weight : 1; });
    all.back() += way_.row_weight * std::accumulate(all.begin(), all.end() - 1, int64_t{0});
    return all;
  }

  // Whether it cannot use what the others leave, or takes its share whatever is left.
  bool goes_first(const Dim& dim) const {
    const auto pins_it = [&](const Condition& condition) {
      return condition.feature == dim.name && condition.test == Condition::Test::one_of;
    };
    return !dim.choices.empty() || std::ranges::any_of(where_, pins_it) ||
           dim.most <= way_.size_to_pass;
  }

  std::vector<size_t> draw_order() {
    std::vector<size_t> order(dims_.size());
    std::iota(order.begin(), order.end(), 0);
    std::swap(order.back(), order[draw_.weighted_in_turn(weights())]);
    for (size_t i = order.size() - 1; i-- > 1;)
      std::swap(order[i], order[i - draw_.in_turn(i + 1)]);
    std::stable_partition(order.begin(), order.end(),
                          [&](size_t i) { return goes_first(dims_[i]); });
    return order;
  }

  int64_t draw_large_ones() {
    if (!way_.is_general()) return way_.large_dims;
    // The tall and the medium cases have one large dimension; the larger ones are there for two.
    const int64_t lone = plan_.is_expensive() ? 2 : 6;
    return std::array{int64_t{1}, int64_t{2},
                      std::ssize(dims_)}[draw_.weighted_in_turn({lone, 5, 2})];
  }

  int64_t small_size(const Dim& dim) {
    // A stride matters only if there is a second row.
    if (way_.reach == Reach::wrapping && rows_ == 1 && least_of(dim) == 1 && dim.choices.empty())
      return rows_ = fitted(dim, 2);
    int64_t growth = room();
    // One other dimension of 2 is enough to tell a row from an element.
    if (!way_.is_general()) growth = has_grown_ ? 1 : 2;
    if (way_.reach == Reach::tall) growth = std::min(growth, room() / (kTall + 1));
    if (way_.reach == Reach::sweep) growth = room() / kSweepEnd / (plan_.is_in_blocks ? 16 : 1);
    // Every listed size gets its turn in the small cases too, though it passes the budget.
    if (!dim.choices.empty() && way_.reach != Reach::sweep) growth = std::max<int64_t>(growth, 8);
    const int64_t size = draw_size(draw_, dim, growth * least_of(dim), false);
    has_grown_ |= size > least_of(dim);
    return size;
  }

  // One of `sharers` dimensions that are all to be large.
  int64_t shared_size(const Dim& dim, int64_t sharers) {
    if (!dim.choices.empty()) return small_size(dim);
    if (way_.reach == Reach::crowded) {
      const int64_t rows_so_far = product_so_far();
      return fitted(dim, (rows_for_each_core(draw_, plan_.chip) + rows_so_far - 1) / rows_so_far);
    }
    const int64_t doublings = std::bit_width(static_cast<uint64_t>(room()));
    // From half an even share of the doublings to one and a half.
    const int64_t taken =
        (doublings + static_cast<int64_t>(draw_.in_turn(2 * doublings + 1))) / (2 * sharers);
    const int64_t share = least_of(dim) << taken;
    return draw_.percent(60) ? fitted(dim, just_above(draw_, share))
                             : draw_size(draw_, dim, 2 * share, true);
  }

  int64_t product_so_far() const {
    double all = 1;
    for (const int64_t size : sizes_) all *= static_cast<double>(std::max<int64_t>(size, 1));
    return static_cast<int64_t>(std::min<double>(all, INT32_MAX));
  }

  int64_t swept_size(const Dim& dim, int64_t limit) {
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

  // Its own extent is near the wrap, or the stride between two rows.
  int64_t wrapping_size(size_t i, int64_t limit) {
    const int64_t inner = draw_.percent(70) ? std::max<int64_t>(product_so_far() / rows_, 1) : 1;
    return near_a_wrap(draw_, dims_[i], std::min(limit, dims_[i].most) * inner) / inner;
  }

  int64_t last_size(size_t i) {
    const Dim& dim = dims_[i];
    const int64_t limit = room() * least_of(dim);
    if (way_.reach == Reach::sweep) return swept_size(dim, limit);
    if (way_.reach == Reach::tiles) return fitted(dim, some_tiles(draw_, dim, plan_.chip, limit));
    if (way_.reach == Reach::wrapping) return fitted(dim, wrapping_size(i, limit));
    if (way_.fills) {
      const int64_t quarters = 1 + static_cast<int64_t>(draw_.weighted_in_turn({6, 2, 1}));
      return fitted(dim, just_above(draw_, limit / 4 * quarters));
    }
    // The vast stratum is tall too, where it can be, since its rows may be as wide as documented.
    const bool is_tall =
        way_.reach == Reach::tall || (plan_.stratum->elements > 1 << 22 && draw_.percent(50));
    if (is_tall && 2 * limit > kTall) {
      return fitted(dim,
                    just_above(draw_, limit > 2 * kTall && draw_.one_in(10) ? 2 * kTall : kTall));
    }
    const bool takes_most = plan_.is_expensive() && draw_.percent(50);
    return takes_most ? fitted(dim, just_above(draw_, limit / 2))
                      : draw_size(draw_, dim, limit, true);
  }

  Draw& draw_;
  const std::vector<Dim>& dims_;
  const SizePlan& plan_;
  const Way& way_;
  const Conditions& where_;
  double room_;
  // 0 until it is drawn.
  std::vector<int64_t> sizes_;
  bool has_grown_ = false;
  // Of the dimension whose stride is to wrap.
  int64_t rows_ = 1;
};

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

std::vector<int64_t> draw_sizes(Draw& draw, const std::vector<Dim>& dims, const SizePlan& plan,
                                int64_t room, const Conditions& where) {
  return Sharing(draw, dims, plan, room, where).sizes();
}

}  // namespace opsieve
