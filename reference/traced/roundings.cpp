// Where a kernel may round, given the casts to 16 bits in its golden: at the cast, or before or
// after any factor next to it.

#include <algorithm>
#include <cmath>

#include "reference/bounds/exact.h"
#include "reference/traced/tape.h"

namespace opsieve::traced {
namespace {

bool is_held(const Number& x, DType dtype) {
  return x.flags == 0 && x.radius == 0 && round_to(dtype, x.mid) == x.mid;
}

bool is_power_of_two(const Number& x) {
  int exponent = 0;
  return x.radius == 0 && std::abs(std::frexp(x.mid, &exponent)) == 0.5;
}

}  // namespace

Tape::Slack Tape::slack_of(DType dtype) const {
  const FloatFormat format = format_of(dtype);
  return {format.unit_roundoff(),
          std::max(format.smallest_subnormal() / 2, f_.profile().underflow())};
}

Number Tape::Slack::widen(const Number& x) const {
  if (!x.can_be_finite() || (x.mid == 0 && x.radius == 0)) return x;
  const double more = (std::abs(x.mid) + x.radius) * relative + absolute;
  return Signs::of(x).restrict({x.mid, x.radius + more, x.flags});
}

// How many roundings of the number may fall elsewhere than on the number itself.
int Tape::moved_roundings(Id id, DType dtype) {
  id = origin(id, false);
  const Node& node = node_of(id);
  // The terms of a softmax are rounded, and then perhaps added up for its denominator.
  if (node.is_exponential) return 2;
  if (node.kind != Kind::product) return 0;
  const auto is_held_input = [&](const Ids& factors) {
    const Id factor = factors[factors.size() == 1 ? 0 : std::abs(id) - node.first];
    const Node& own = node_of(factor);
    return own.kind == Kind::given && is_held(own.numbers[std::abs(factor) - own.first], dtype);
  };
  return is_held_input(node.left) && is_held_input(node.right) ? 0 : 1;
}

Bounded Tape::casts_of(const Ids& ids, DType dtype) {
  Bounded block = values(ids);
  const bool may_move = is_16_bit_float(dtype);
  const Slack one = may_move ? slack_of(dtype) : Slack();
  for (int64_t i = 0; i < block.size(); ++i) {
    const Number x = block[i];
    Number result = exact::cast(x, dtype);
    if (const int times = may_move && !is_held(x, dtype) ? moved_roundings(ids[i], dtype) : 0) {
      const Slack slack{times * one.relative / (1 - (times - 1) * one.relative), one.absolute};
      const std::optional<Weight> weight = weight_at(origin(ids[i], false), dtype);
      rounds_a_softmax_ |= times > 1;
      result = exact::either(result, weight ? weight->whole() : slack.widen(x));
    }
    block.set(i, result);
  }
  return block;
}

std::optional<Tape::Weight> Tape::weight_at(Id id, std::optional<DType> rounded_to) {
  const Node& node = node_of(id);
  if (node.kind != Kind::share) return std::nullopt;
  const int64_t index = std::abs(id) - node.first;
  const int64_t length = node.count / std::ssize(node.common_errors);
  const Number& own = node.weights[index];
  Weight weight{id < 0 ? exact::negative(own) : own, node.common_errors[index / length],
                static_cast<Id>(node.first + index / length)};
  if (!rounded_to) return weight;
  rounds_a_softmax_ = true;
  const Slack slack = slack_of(*rounded_to);
  // The denominator, which is at least 1, may be the sum of the rounded terms.
  const double moved = std::min(slack.relative + static_cast<double>(length) * slack.absolute, 0.5);
  weight.own = slack.widen(weight.own);
  weight.common_error = (1 + weight.common_error) / (1 - moved) - 1;
  return weight;
}

std::optional<Tape::Weight> Tape::weight_at(Id id) {
  id = origin(id, false);
  const Node& node = node_of(id);
  if (node.kind != Kind::cast || !is_16_bit_float(node.dtype)) return weight_at(id, std::nullopt);
  return weight_at(origin(node.operand_of(id), false), node.dtype);
}

// A rounded addition, such as a residual, is a tensor that kernels store as it is.
bool Tape::may_come_later(Id id) {
  const Node& node = node_of(id);
  return node.kind == Kind::cast && is_16_bit_float(node.dtype) &&
         node_of(node.operand_of(id)).kind != Kind::sum;
}

// The rounding of one factor may come after some of the others.
void Tape::allow_later_roundings(const Monomial& factors, Bounded& product) {
  if (factors.size() < 2) return;
  std::vector<Slack> slacks;
  std::vector<DType> dtypes;
  std::vector<Bounded> unrounded;
  Monomial before;
  for (size_t which = 0; which < factors.size(); ++which) {
    if (!has(factors[which], Kind::cast)) continue;
    for (size_t i = 0; i < factors[which].size(); ++i) {
      const Node& node = node_of(factors[which][i]);
      if (!may_come_later(factors[which][i])) continue;
      if (before.empty()) before = factors;
      slacks.resize(product.size());
      dtypes.resize(product.size());
      before[which][i] = node.operand_of(factors[which][i]);
      const Slack own = slack_of(dtypes[i] = node.dtype);
      slacks[i] = {(1 + slacks[i].relative) * (1 + own.relative) - 1, own.absolute};
    }
  }
  if (before.empty()) return;
  for (const Ids& ids : before) unrounded.push_back(operands(ids));
  const Bounded whole = f_.product(std::vector<Operand>(unrounded.begin(), unrounded.end()));
  for (int64_t i = 0; i < product.size(); ++i) {
    const Number x = whole[i];
    if (slacks[i].relative == 0 || !x.can_be_finite() || is_held(x, dtypes[i])) continue;
    product.set(i, exact::either(product[i], slacks[i].widen({x.mid, x.radius})));
  }
}

// A scale of a matrix product may come before the rounding of an operand.
void Tape::allow_earlier_scales(const Ids& totals, const std::vector<Operand>& scales,
                                Bounded& product) {
  std::optional<Bounded> scale;
  for (int64_t i = 0; i < product.size(); ++i) {
    const Node& node = node_of(totals[i]);
    if (node.slacks.empty() || scales.empty()) continue;
    if (!scale) scale = f_.product(scales);
    const Slack& slack = node.slacks[std::abs(totals[i]) - node.first];
    const Number by = (*scale)[i];
    const double size = std::abs(by.mid) + by.radius;
    Number number = product[i];
    if (size == 0 || !std::isfinite(size) || !number.can_be_finite()) continue;
    number.radius +=
        (is_power_of_two(by) ? 0 : slack.relative * size) + (size < 1 ? slack.absolute : 0);
    product.set(i, number);
  }
}

}  // namespace opsieve::traced
