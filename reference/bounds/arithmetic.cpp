#include "reference/bounds/arithmetic.h"

#include <algorithm>
#include <array>
#include <cassert>
#include <cmath>
#include <limits>

#include "core/util/lists.h"
#include "reference/bounds/elements.h"
#include "reference/bounds/exact.h"
#include "reference/bounds/non_finite.h"

namespace opsieve {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

using exact::is_only_nan;
using NumberList = std::array<Number, kMostOperands>;

// A list of operands as the vector code and the lane-by-lane code each take it.
class OperandList {
 public:
  explicit OperandList(Operands operands) : operands_(operands) {
    assert(operands.size() <= kMostOperands);
    size_t i = 0;
    for (const Operand& operand : operands) {
      blocks_[i++] = lanes::in(*operand.block);
      size_ = std::max(size_, operand.block->size());
      has_flags_ |= operand.block->has_flags();
    }
  }

  int64_t size() const { return size_; }
  bool has_flags() const { return has_flags_; }
  std::span<const lanes::In> blocks() const { return {blocks_.data(), operands_.size()}; }

  Flags flags(int64_t lane) const {
    Flags any = 0;
    for (const Operand& operand : operands_) any |= operand.block->flags(lane);
    return any;
  }

  std::span<const Number> numbers(int64_t lane, NumberList& room) const {
    size_t i = 0;
    for (const Operand& operand : operands_) room[i++] = (*operand.block)[lane];
    return {room.data(), i};
  }

  // A result of constants alone is a constant.
  Bounded shaped(Bounded result) const {
    const bool varies = std::any_of(operands_.begin(), operands_.end(),
                                    [](const Operand& o) { return o.block->lane_mask() != 0; });
    return varies ? std::move(result) : Bounded::everywhere(result[0]);
  }

 private:
  Operands operands_;
  std::array<lanes::In, kMostOperands> blocks_;
  int64_t size_ = 1;
  bool has_flags_ = false;
};

void set_flags(Bounded& block, int64_t lane, Flags flags) {
  block.set(lane, {block.mids()[lane], block.radii()[lane], flags});
}

template <class Map>
Bounded map_lanes(const Bounded& x, Map map) {
  if (x.lane_mask() == 0) return Bounded::everywhere(map(x[0]));
  Bounded result(x.size());
  for (int64_t i = 0; i < x.size(); ++i) {
    const Number number = map(x[i]);
    result.mids()[i] = number.mid;
    result.radii()[i] = number.radius;
    if (number.flags != 0) result.set(i, number);
  }
  return result;
}

// Empty unless every value is known to be finite.
std::optional<Exactness> read_exact_block(const Tensor& view, Span span, double* values) {
  if (is_one_of(view.dtype, {DType::f32, DType::f16, DType::bf16, DType::int8})) {
    ElementRoom room;
    const std::byte* elements = elements_of(view, span, room);
    if (const auto exactness = lanes::widen(view.dtype, elements, span.count, values))
      return exactness;
  }
  view.read(span.begin, {values, static_cast<size_t>(span.count)});
  return std::nullopt;
}

Mask within(const Bounded& x, double limit, bool is_upper) {
  Mask mask = lanes::between(x.mids(), is_upper ? -kInfinity : limit, is_upper ? limit : kInfinity,
                             x.size());
  for (int64_t i = 0; i < x.size() && x.has_flags(); ++i) {
    if (x.flags(i) == 0) continue;
    const double value = x[i].can_be_finite() ? x[i].mid : exact::only_value(x[i]).value_or(NAN);
    mask.set(i, is_upper ? value < limit : value > limit);
  }
  return mask;
}

}  // namespace

void read_block(const Tensor& view, Span span, double* values) {
  read_exact_block(view, span, values);
}

Terms::Terms(int64_t size) : size_(size) {
  // Whole vectors, so that leftovers do not pile up in the lanes past the end.
  const int64_t padded = std::min((size + 7) / 8 * 8, kBlockSize);
  for (const Lanes* sum : {&tally_.mid, &tally_.radius, &tally_.size, &tally_.count}) {
    std::fill_n(sum->data(), padded, 0.0);
  }
  std::fill_n(tally_.grain.data(), padded, kInfinity);
  std::fill_n(tally_.reach.data(), padded, 1.0);
}

lanes::Tally<double*> Terms::arrays() const {
  return {tally_.mid.data(),   tally_.radius.data(), tally_.size.data(),
          tally_.count.data(), tally_.grain.data(),  tally_.reach.data()};
}

lanes::Tally<double> Terms::operator[](int64_t lane) const {
  return {tally_.mid[lane],   tally_.radius[lane], tally_.size[lane],
          tally_.count[lane], tally_.grain[lane],  tally_.reach[lane]};
}

void Terms::merge(int64_t lane, const lanes::Tally<double>& more, Flags flags, int factors) {
  tally_.mid[lane] += more.mid;
  tally_.radius[lane] += more.radius;
  tally_.size[lane] += more.size;
  tally_.count[lane] += more.count;
  tally_.grain[lane] = std::min(tally_.grain[lane], more.grain);
  tally_.reach[lane] = std::max(tally_.reach[lane], more.reach);
  factors_ = std::max(factors_, factors);
  if (flags != 0) {
    flags_.resize(size_);
    flags_[lane] |= flags;
  }
}

void Terms::merge(int64_t lane, const Terms& others) {
  Flags flags = 0;
  for (const Flags each : others.flags_) flags |= each;
  merge(lane, lanes::fold(others.arrays(), others.size()), flags, others.factors_);
}

void Terms::allow_factoring(const Profile& profile, int64_t count) {
  for (int64_t i = 0; i < size_; ++i) {
    tally_.reach[i] *= static_cast<double>(count);
    const bool may_overflow = !(tally_.reach[i] <= profile.compute.largest);
    if (!may_overflow && flags(i) == 0) continue;
    flags_.resize(size_);
    flags_[i] = non_finite::of_factored_terms(flags_[i], may_overflow);
  }
}

void Terms::allow_running_mean(const Profile& profile, int64_t lane, int64_t length) {
  // Kernels add products, such as squares, before they divide. A long row's are held to this many
  // roundings, so that a lost term still shows.
  constexpr int64_t kMostStepsOfProducts = 256;
  const auto steps =
      static_cast<double>(factors_ > 1 ? std::min(length, kMostStepsOfProducts) : length);
  const lanes::Tally<double> tally = (*this)[lane];
  if (tally.count == 0) return;
  // Step k is m += (x - m) / k. The additions err as those of a sum of `steps` terms do. The
  // quotients err in proportion to the terms and to the means so far, which add up to at most
  // 1 + log(steps) times the terms.
  const double quotients = (profile.accuracy.rsqrt + 2) * (2 + std::log(steps));
  const double radius = (1 + quotients) * profile.unit() * tally.size;
  merge(lane, {0, radius, radius, std::max(steps - tally.count, 0.0), 0, 1},
        non_finite::of_running_mean(profile, tally, flags(lane)), 1);
}

void Terms::note_flags(const Bounded& term) {
  assert(term.size() == size_ || term.lane_mask() == 0);
  if (!term.has_flags()) return;
  flags_.resize(size_);
  for (int64_t i = 0; i < size_; ++i) flags_[i] |= non_finite::of_term(term.flags(i));
}

Number Arithmetic::held(double value) const {
  if (!std::isfinite(value)) return Number::exactly(value);
  const double size = std::abs(value);
  if (size > rules_.largest) {
    return {value, size * rules_.unit, value > 0 ? kPlusInfinity : kMinusInfinity};
  }
  const double steps = value / profile_.compute.spacing(value);
  if (steps == std::floor(steps)) return {value};
  // Rounding may take it to zero, but never to the other sign.
  return {value, std::min(size, size * rules_.unit + rules_.underflow)};
}

bool Arithmetic::holds_every(DType dtype) const {
  if (size_of(dtype) == 1) return true;
  return is_float(dtype) && format_of(dtype).precision <= profile_.compute.precision &&
         format_of(dtype).largest <= profile_.compute.largest;
}

Bounded Arithmetic::constant(double value) const { return Bounded::everywhere(held(value)); }

Bounded Arithmetic::load(const Tensor& view, Span span) const {
  Lanes values;
  const std::optional<Exactness> exactness = read_exact_block(view, span, values.data());
  const bool is_held = holds_every(view.dtype);
  if (exactness && is_held) return {span.count, std::move(values), *exactness};
  Bounded block(span.count, std::move(values));
  const double* const mids = block.mids();
  for (int64_t i = 0; i < span.count; ++i) {
    if (!is_held || !std::isfinite(mids[i])) block.set(i, held(mids[i]));
  }
  return block;
}

bool Arithmetic::is_plain_term(const Bounded& term) const {
  const std::optional<Exactness>& known = term.exactness();
  return known && known->bits <= profile_.compute.precision && known->finest >= rules_.underflow &&
         known->largest < rules_.largest / 8;
}

Bounded Arithmetic::sum(Operands terms) const {
  const OperandList list(terms);
  Bounded result(list.size());
  if (terms.size() == 2 && is_plain_term(*terms[0].block) && is_plain_term(*terms[1].block)) {
    lanes::sum_of_exact(rules_, terms[0].block->mids(), terms[1].block->mids(), list.size(),
                        lanes::out(result));
    return result;
  }
  if (!list.has_flags() && lanes::sum(rules_, list.blocks(), list.size(), lanes::out(result))) {
    return list.shaped(std::move(result));
  }
  Terms gathered(list.size());
  for (const Operand& term : terms) add(gathered, {term});
  return list.shaped(total(gathered));
}

std::optional<Exactness> Arithmetic::exactness_of_product(Operands factors) const {
  Exactness product{0, 1, 1};
  for (const Operand& factor : factors) {
    const std::optional<Exactness>& known = factor.block->exactness();
    if (!known) return std::nullopt;
    product = {product.bits + known->bits, product.finest * known->finest,
               product.largest * known->largest};
  }
  const bool is_exact = !factors.empty() && product.bits <= profile_.compute.precision &&
                        product.finest >= rules_.underflow && product.largest < rules_.largest / 2;
  return is_exact ? std::optional(product) : std::nullopt;
}

Bounded Arithmetic::product(Operands factors) const {
  return OperandList(factors).shaped(product(factors, nullptr));
}

Bounded Arithmetic::product(Operands factors, double* reach) const {
  const OperandList list(factors);
  if (const std::optional<Exactness> exactness = exactness_of_product(factors)) {
    Bounded result(list.size(), Lanes(), *exactness);
    lanes::exact_product(rules_, list.blocks(), list.size(), result.mids(), reach);
    return result;
  }
  const Lanes own_reach;
  const bool is_term = reach != nullptr;
  if (!is_term) reach = own_reach.data();
  Bounded result(list.size());
  const bool ordinary =
      lanes::product(rules_, list.blocks(), list.size(), lanes::out(result), reach);
  if (ordinary && !list.has_flags()) return result;
  NumberList room;
  for (int64_t i = 0; i < list.size(); ++i) {
    const bool may_overflow = !(reach[i] <= rules_.largest);
    if (!may_overflow && list.flags(i) == 0) continue;
    const auto rule = is_term ? non_finite::of_product_in_sum : non_finite::of_product;
    set_flags(result, i, rule(profile_, list.numbers(i, room), may_overflow));
  }
  return result;
}

Term Arithmetic::term(Operands factors) const {
  if (factors.size() == 1) return {factors[0].block->copy()};
  Lanes reach;
  Bounded value = product(factors, reach.data());
  return {std::move(value), std::move(reach), static_cast<int>(factors.size())};
}

Terms Arithmetic::terms(int64_t size, std::span<const Term> first) const {
  Terms terms(size, Terms::Unwritten());
  add_all(terms, first, true);
  return terms;
}

void Arithmetic::add_all(Terms& terms, std::span<const Term> more) const {
  add_all(terms, more, false);
}

void Arithmetic::add_all(Terms& terms, std::span<const Term> more, bool is_new) const {
  assert(more.size() <= kTermsAtOnce);
  std::array<lanes::Addend, kTermsAtOnce> addends;
  for (size_t i = 0; i < more.size(); ++i) {
    addends[i] = {lanes::in(more[i].value), more[i].reach.data()};
    terms.factors_ = std::max(terms.factors_, more[i].factors);
    terms.note_flags(more[i].value);
  }
  lanes::add_terms(rules_, {addends.data(), more.size()}, terms.size(), terms.arrays(), is_new);
}

void Arithmetic::add(Terms& terms, Operands factors) const {
  if (factors.size() != 1) return add_all(terms, std::array{term(factors)});
  const lanes::Addend addend{lanes::in(*factors[0].block), nullptr};
  terms.note_flags(*factors[0].block);
  lanes::add_terms(rules_, {&addend, 1}, terms.size(), terms.arrays(), false);
}

Bounded Arithmetic::total(const Terms& terms) const {
  Bounded result(terms.size());
  const bool ordinary = lanes::total(rules_, terms.arrays(), terms.size(), lanes::out(result));
  if (ordinary && terms.flags_.empty()) return result;
  for (int64_t i = 0; i < terms.size(); ++i) {
    if (!ordinary || terms.flags(i) != 0)
      set_flags(result, i, non_finite::of_sum(profile_, terms[i], terms.flags(i)));
  }
  return result;
}

Bounded Arithmetic::total(const Terms& terms, Operands scales) const {
  const OperandList list(scales);
  Bounded result(terms.size());
  const Lanes peak;
  const bool ordinary = lanes::scaled_total(rules_, terms.arrays(), terms.factors_, list.blocks(),
                                            terms.size(), lanes::out(result), peak.data());
  if (ordinary && terms.flags_.empty() && !list.has_flags()) return result;
  NumberList room;
  for (int64_t i = 0; i < terms.size(); ++i) {
    const bool may_overflow = !(peak[i] <= rules_.largest);
    if (!may_overflow && terms.flags(i) == 0 && list.flags(i) == 0) continue;
    set_flags(result, i,
              non_finite::of_scaled_sum(profile_, terms[i], terms.flags(i), list.numbers(i, room),
                                        may_overflow));
  }
  return result;
}

Bounded Arithmetic::sigmoid(const Bounded& x) const {
  Bounded result(x.size());
  if (x.has_flags()) {
    // Past 700 the sigmoid is 0 or 1 to any precision, so that stands in for an infinity.
    const Bounded finite = clamp(x, -700, 700);
    lanes::sigmoid(rules_, lanes::in(finite), x.size(), lanes::out(result));
    for (int64_t i = 0; i < x.size(); ++i) {
      // No form of it is negative at -inf, and its sign decides that of a product with -inf.
      const bool is_at_minus_infinity = exact::only_value(x[i]) == -kInfinity;
      if (is_at_minus_infinity) result.set(i, exact::spanning(0, result[i].high()));
      set_flags(result, i, finite.flags(i));
    }
  } else {
    lanes::sigmoid(rules_, lanes::in(x), x.size(), lanes::out(result));
  }
  return OperandList({x}).shaped(std::move(result));
}

Bounded Arithmetic::rsqrt(const Bounded& x) const {
  const double error = profile_.accuracy.rsqrt * rules_.unit;
  const double smallest = profile_.compute.smallest_normal();
  return map_lanes(x, [&](const Number& number) -> Number {
    if (is_only_nan(number)) return number;
    const auto [low, high] = exact::ends_of(number);
    if (high <= -smallest) return exact::kOnlyNaN;
    if (low == 0 && high == 0)
      return {0, 0, static_cast<Flags>(number.flags | kInfinite | kNeverFinite)};
    const Flags nan = (number.flags & kNaN) | (low < 0 ? kNaN : 0);
    // A subnormal operand may be flushed to the zero of its sign.
    if (high < 0) return {0, 0, kNaN | kMinusInfinity | kNeverFinite};
    if (low <= 0)
      return {0, kInfinity, static_cast<Flags>(nan | (low < 0 ? kInfinite : kPlusInfinity))};
    return Number::between((1 - error) / std::sqrt(high), (1 + error) / std::sqrt(low),
                           nan | (low < smallest ? kPlusInfinity : 0));
  });
}

Bounded negative(const Bounded& x) {
  if (x.has_flags() || x.lane_mask() == 0) return map_lanes(x, exact::negative);
  Bounded result = x.exactness() ? Bounded(x.size(), Lanes(), *x.exactness()) : Bounded(x.size());
  lanes::negate(x.mids(), x.size(), result.mids());
  if (!x.exactness()) std::copy_n(x.radii(), x.size(), result.radii());
  return result;
}

Bounded repeat_lanes(const Bounded& x, int64_t times, Span span) {
  Bounded result(span.count);
  for (int64_t i = 0; i < span.count;) {
    const Number number = x[(span.begin + i) / times];
    const int64_t length = std::min(span.count - i, times - (span.begin + i) % times);
    std::fill_n(result.mids() + i, length, number.mid);
    std::fill_n(result.radii() + i, length, number.radius);
    for (int64_t j = 0; j < length && number.flags != 0; ++j) result.set(i + j, number);
    i += length;
  }
  return result;
}

Bounded clamp(const Bounded& x, double low, double high) {
  if (x.exactness()) {
    Bounded result(x.size(), Lanes());
    lanes::clamp(x.mids(), low, high, x.size(), result.mids());
    return result;
  }
  return map_lanes(x, [&](const Number& number) -> Number {
    if (number.flags == 0 && number.radius == 0) return {std::clamp(number.mid, low, high)};
    if (is_only_nan(number)) return number;
    auto [least, most] = exact::ends_of(number);
    least = std::clamp(least, low, high);
    most = std::clamp(most, low, high);
    Number result = least == most ? Number::exactly(least) : Number::between(least, most);
    result.flags |= (number.flags & kNaN) | (least == -kInfinity ? kMinusInfinity : 0) |
                    (most == kInfinity ? kPlusInfinity : 0);
    return result;
  });
}

Mask below(const Bounded& x, double limit) { return within(x, limit, true); }

Mask above(const Bounded& x, double limit) { return within(x, limit, false); }

Bounded masked(Bounded x, const Mask& keep) {
  assert(x.lane_mask() != 0);
  keep.each_unset(x.size(), [&](int64_t i) {
    x.set(i, {0, 0, (x.flags(i) & kNonFinite) != 0 ? kNaN : Flags{0}});
  });
  return x;
}

}  // namespace opsieve
