// How the tape turns a chain of binary sums and products into n-ary ones. The lanes of a block may
// hold chains of different forms, so the shorter ones are padded with zeros or ones.

#include <algorithm>

#include "reference/bounds/exact.h"
#include "reference/bounds/non_finite.h"
#include "reference/traced/tape.h"

namespace opsieve::traced {
namespace {

// Past this many, a sum stays one factor.
constexpr size_t kMostMonomials = 64;

std::vector<Operand> all_but(const std::vector<Bounded>& blocks, size_t left_out) {
  std::vector<Operand> operands;
  for (size_t i = 0; i < blocks.size(); ++i) {
    if (i != left_out) operands.emplace_back(blocks[i]);
  }
  return operands;
}

}  // namespace

bool Tape::has(const Ids& ids, Kind kind) {
  if (const Node* node = sole_node_of(ids)) return node->kind == kind;
  return std::any_of(ids.begin(), ids.end(), [&](Id id) { return node_of(id).kind == kind; });
}

// Appends the chain's operands, until there are `most`.
void Tape::flatten(const Ids& ids, Kind kind, std::vector<Ids>& operands, size_t most) {
  if (operands.size() + 2 > most || !has(ids, kind)) return operands.push_back(ids);
  Ids left = ids;
  Ids right(ids.size(), kind == Kind::sum ? kZero : kOne);
  const Node* const sole = sole_node_of(ids);
  for (size_t i = 0; i < ids.size(); ++i) {
    const Node& node = sole != nullptr ? *sole : node_of(ids[i]);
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
Tape::Gathering Tape::gather(const Monomial& factors) {
  Gathering sum{Terms(std::ssize(factors.front()))};
  const std::vector<Monomial> terms = factors.size() == 1
                                          ? expand_sum(factors.front(), sum.is_multiplied_out)
                                          : expand_product(factors, sum.is_multiplied_out);
  for (const Monomial& term : terms) add_term(sum, term);
  if (sum.is_multiplied_out) sum.terms.allow_factoring(f_.profile(), std::ssize(terms));
  return sum;
}

void Tape::add_term(Gathering& sum, const Monomial& term) {
  const auto is_special = [&](const Ids& ids) {
    return has(ids, Kind::total) || has(ids, Kind::mask);
  };
  if (std::none_of(term.begin(), term.end(), is_special)) {
    std::vector<Bounded> blocks;
    for (const Ids& factor : term) blocks.push_back(operands(factor));
    return f_.add(sum.terms, all_but(blocks, SIZE_MAX));
  }
  if (term.size() > 1) return f_.add(sum.terms, {multiply(term)});
  // A total brings its own terms.
  Ids others = term.front();
  for (size_t i = 0; i < others.size(); ++i) {
    const Node& node = node_of(others[i]);
    if (node.kind != Kind::total) continue;
    auto [tally, flags] = node.tallies[std::abs(others[i]) - node.first];
    if (others[i] < 0) tally.mid = -tally.mid;
    sum.terms.merge(static_cast<int64_t>(i), tally,
                    others[i] < 0 ? non_finite::of_negated_terms(flags) : flags, node.factors);
    sum.is_multiplied_out |= node.is_multiplied_out;
    others[i] = kZero;
  }
  f_.add(sum.terms, {operands(others)});
}

Bounded Tape::total(const Gathering& sum, std::vector<Operand> scales) const {
  // With a scale, no term counts as exact on its own, as it is not once a factor is taken out.
  const Bounded one = f_.constant(1);
  if (sum.is_multiplied_out && scales.empty()) scales.emplace_back(one);
  return scales.empty() ? f_.total(sum.terms) : f_.total(sum.terms, scales);
}

Bounded Tape::multiply(const Monomial& factors) {
  std::vector<Bounded> blocks;
  for (const Ids& factor : factors) blocks.push_back(operands(factor));
  // The other factors are scales of a reduction, which may be applied before or after it.
  std::optional<Bounded> result;
  for (size_t which = 0; which < factors.size(); ++which) {
    if (!has(factors[which], Kind::total)) continue;
    Gathering sum{Terms(blocks[which].size())};
    add_term(sum, {factors[which]});
    Bounded scaled = total(sum, all_but(blocks, which));
    for (int64_t i = 0; result && i < scaled.size(); ++i)
      scaled.set(i, exact::either(scaled[i], (*result)[i]));
    result = std::move(scaled);
  }
  if (!result) result = f_.product(all_but(blocks, SIZE_MAX));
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

// Of one node's sums, products or totals.
Bounded Tape::evaluate(const Ids& links) {
  if (node_of(links.front()).kind == Kind::product) {
    bool is_multiplied_out = false;
    const std::vector<Monomial> terms = expand_product({links}, is_multiplied_out);
    if (!is_multiplied_out) return multiply(terms.front());
  }
  return total(gather({links}));
}

}  // namespace opsieve::traced
