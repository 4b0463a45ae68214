// How the tape turns a chain of binary sums and products into n-ary ones. The lanes of a block may
// hold chains of different forms, so the shorter ones are padded with zeros or ones.

#include <algorithm>
#include <cmath>

#include "reference/bounds/exact.h"
#include "reference/bounds/non_finite.h"
#include "reference/traced/tape.h"

namespace opsieve::traced {
namespace {

// A product is not multiplied out if that would give more terms than this.
constexpr size_t kMostMonomials = 64;

std::vector<Operand> all_but(const std::vector<Bounded>& blocks, size_t left_out) {
  std::vector<Operand> operands;
  for (size_t i = 0; i < blocks.size(); ++i) {
    if (i != left_out) operands.emplace_back(blocks[i]);
  }
  return operands;
}

// Takes from each product the sign that its factors rule out. For example, x * x is never negative,
// even if the interval of x holds zero.
void keep_sign(Bounded& product, const std::vector<Ids>& ids, const std::vector<Bounded>& factors) {
  for (int64_t i = 0; i < product.size(); ++i) {
    const Number number = product[i];
    if (number.flags == 0 && number.radius <= std::abs(number.mid)) continue;
    Signs signs;
    for (size_t which = 0; which < ids.size(); ++which) {
      const Id id = ids[which][i];
      const auto uses = std::ranges::count_if(
          ids, [&](const Ids& other) { return std::abs(other[i]) == std::abs(id); });
      signs = signs.times(uses % 2 == 0 ? Signs{id >= 0, id < 0} : Signs::of(factors[which][i]));
    }
    product.set(i, signs.restrict(number));
  }
}

}  // namespace

bool Tape::has(const Ids& ids, Kind kind) {
  return any_node(ids, [&](const Node& node) { return node.kind == kind; });
}

// Appends the chain's operands, until there are `most`.
void Tape::flatten(const Ids& ids, Kind kind, std::vector<Ids>& operands, size_t most) {
  if (operands.size() + 2 > most || !has(ids, kind)) return operands.push_back(ids);
  Ids left = ids;
  Ids right(ids.size(), kind == Kind::sum ? kZero : kOne);
  const Node* const common = common_node_of(ids);
  for (size_t i = 0; i < ids.size(); ++i) {
    const Node& node = common != nullptr ? *common : node_of(ids[i]);
    if (node.kind != kind) continue;
    const Id index = std::abs(ids[i]) - node.first;
    const Id sign = ids[i] < 0 ? -1 : 1;
    left[i] = sign * node.left[node.left.size() == 1 ? 0 : index];
    right[i] = (kind == Kind::sum ? sign : 1) * node.right[node.right.size() == 1 ? 0 : index];
  }
  flatten(left, kind, operands, most - 1);
  flatten(right, kind, operands, most);
}

std::vector<Tape::Monomial> Tape::expand_sum(const Ids& ids, bool& is_multiplied_out) {
  std::vector<Ids> terms;
  flatten(ids, Kind::sum, terms, SIZE_MAX);
  std::vector<Monomial> monomials;
  for (Ids& term : terms) {
    for (Monomial& each : expand_product({std::move(term)}, is_multiplied_out))
      monomials.push_back(std::move(each));
  }
  return monomials;
}

std::vector<Tape::Monomial> Tape::expand_product(const Monomial& product, bool& is_multiplied_out) {
  Monomial factors;
  for (size_t i = 0; i < product.size(); ++i)
    flatten(product[i], Kind::product, factors, kMostOperands + 1 + i - product.size());
  if (!distributes_) return {std::move(factors)};

  std::vector<Monomial> monomials(1);
  size_t room = kMostOperands - factors.size();
  for (const Ids& factor : factors) {
    std::vector<Monomial> terms;
    if (has(factor, Kind::sum)) terms = expand_sum(factor, is_multiplied_out);
    size_t longest = 1;
    for (const Monomial& term : terms) longest = std::max(longest, term.size());
    if (terms.empty() || terms.size() * monomials.size() > kMostMonomials || longest - 1 > room) {
      terms = {{factor}};
    } else {
      is_multiplied_out = true;
      room -= longest - 1;
    }
    std::vector<Monomial> longer;
    for (const Monomial& so_far : monomials) {
      for (const Monomial& term : terms) {
        longer.push_back(so_far);
        longer.back().insert(longer.back().end(), term.begin(), term.end());
      }
    }
    monomials = std::move(longer);
  }
  return monomials;
}

// The terms of a product of these factors. One factor may be any sum.
Tape::PartialSum Tape::gather(const Monomial& factors) {
  PartialSum sum(std::ssize(factors.front()));
  const std::vector<Monomial> terms = factors.size() == 1
                                          ? expand_sum(factors.front(), sum.is_multiplied_out)
                                          : expand_product(factors, sum.is_multiplied_out);
  for (const Monomial& term : terms) add_term(sum, term);
  if (!sum.is_multiplied_out) return sum;
  sum.terms.allow_factoring(f_.profile(), std::ssize(terms));
  // However the terms are factored, a factor that is NaN makes the result NaN.
  for (int64_t i = 0; i < sum.terms.size(); ++i) {
    const auto is_mask = [&](const Ids& factor) { return node_of(factor[i]).kind == Kind::mask; };
    const auto is_nan = [&](const Ids& factor) {  // The number of a total may be the very one that
                                                  // is being computed.
      return node_of(factor[i]).kind != Kind::total && exact::is_only_nan(number_at(factor[i]));
    };
    const auto has_nan = [&](const Monomial& term) {
      return std::ranges::none_of(term, is_mask) && std::ranges::any_of(term, is_nan);
    };
    if (sum.terms.flags(i) != 0 && std::ranges::any_of(terms, has_nan))
      sum.terms.merge(i, kNoTerms, non_finite::of_term(exact::kOnlyNaN.flags), 1);
  }
  return sum;
}

void Tape::add_term(PartialSum& sum, const Monomial& term) {
  const auto is_special = [&](const Ids& ids) {
    return has(ids, Kind::total) || has(ids, Kind::mask);
  };
  if (std::none_of(term.begin(), term.end(), is_special)) {
    std::vector<Bounded> blocks;
    for (const Ids& factor : term) blocks.push_back(operands(factor));
    if (blocks.size() == 1) return add_term(sum, Term{std::move(blocks.front())});
    Term product = f_.term(all_but(blocks, SIZE_MAX));
    allow_later_roundings(term, product.value);
    keep_sign(product.value, term, blocks);
    return add_term(sum, std::move(product));
  }
  if (term.size() > 1) return add_term(sum, Term{multiply(term)});
  // A total is not one term: its own terms join the sum.
  Ids others = term.front();
  for (size_t i = 0; i < others.size(); ++i) {
    const Node& node = node_of(others[i]);
    if (node.kind != Kind::total) continue;
    auto [tally, flags, signs] = node.tallies[std::abs(others[i]) - node.first];
    if (others[i] < 0) tally.mid = -tally.mid;
    sum.terms.merge(static_cast<int64_t>(i), tally,
                    others[i] < 0 ? non_finite::of_negated_terms(flags) : flags, node.factors);
    sum.signs[i].add(signs, others[i] < 0);
    sum.is_multiplied_out |= node.is_multiplied_out;
    others[i] = kZero;
  }
  add_term(sum, Term{operands(others)});
}

void Tape::add_term(PartialSum& sum, Term term) const {
  for (int64_t i = 0; i < sum.terms.size(); ++i) sum.signs[i].add(term.value[i], f_.profile());
  f_.add_all(sum.terms, {&term, 1});
}

Bounded Tape::total(const PartialSum& sum, std::vector<Operand> scales) const {
  // A term that is exact need not stay so once a common factor is taken out. The rule for a scaled
  // sum allows for that, so the sum gets a scale of 1.
  const Bounded one = f_.constant(1);
  if (sum.is_multiplied_out && scales.empty()) scales.emplace_back(one);
  Bounded result = scales.empty() ? f_.total(sum.terms) : f_.total(sum.terms, scales);
  for (int64_t i = 0; i < result.size() && !sum.is_multiplied_out; ++i) {
    Number number = result[i];
    if (number.flags == 0 && number.radius <= std::abs(number.mid)) continue;
    const Flags possible = sum.signs[i].non_finite(f_.profile(), sum.terms[i].count);
    const bool only_shrinks = std::ranges::all_of(scales, [&](const Operand& operand) {
      const Number scale = (*operand.block)[i];
      return scale.flags == 0 && std::abs(scale.mid) + scale.radius <= 1;
    });
    if (scales.empty() || (only_shrinks && possible == 0)) number.flags &= possible | kNeverFinite;
    result.set(i, scales.empty() ? sum.signs[i].signs().restrict(number) : number);
  }
  return result;
}

Bounded Tape::multiply(const Monomial& factors) {
  std::vector<Bounded> blocks;
  for (const Ids& factor : factors) blocks.push_back(operands(factor));
  // The other factors are scales of a reduction, which may be applied before or after it.
  std::optional<Bounded> result;
  for (size_t which = 0; which < factors.size(); ++which) {
    if (!has(factors[which], Kind::total)) continue;
    PartialSum sum(blocks[which].size());
    add_term(sum, Monomial{factors[which]});
    const std::vector<Operand> scales = all_but(blocks, which);
    Bounded scaled = total(sum, scales);
    allow_earlier_scales(factors[which], scales, scaled);
    for (int64_t i = 0; result && i < scaled.size(); ++i)
      scaled.set(i, exact::either(scaled[i], (*result)[i]));
    result = std::move(scaled);
  }
  if (!result) result = f_.product(all_but(blocks, SIZE_MAX));
  allow_later_roundings(factors, *result);
  keep_sign(*result, factors, blocks);
  // A kernel may select where the golden multiplies by a mask.
  for (size_t which = 0; which < factors.size() && result->has_flags(); ++which) {
    for (int64_t i = 0; i < result->size(); ++i) {
      if (node_of(factors[which][i]).kind == Kind::mask && blocks[which].mids()[i] == 0)
        result->set(i, {0, 0, static_cast<Flags>((*result)[i].flags != 0 ? kNaN : 0)});
      else if (node_of(factors[which][i]).kind == Kind::mask && blocks[which][i].radius > 0)
        result->set(i, exact::either((*result)[i], {0, 0, kNaN}));
    }
  }
  return std::move(*result);
}

// The intervals of a block of one node's sums, products or totals.
Bounded Tape::evaluate(const Ids& links) {
  if (node_of(links.front()).kind == Kind::product) {
    bool is_multiplied_out = false;
    const std::vector<Monomial> terms = expand_product({links}, is_multiplied_out);
    if (!is_multiplied_out) return multiply(terms.front());
  }
  return total(gather({links}));
}

}  // namespace opsieve::traced
