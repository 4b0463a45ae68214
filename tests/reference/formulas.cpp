#include "tests/reference/formulas.h"

#include <fmt/format.h>
#include <mpfr.h>

#include <array>
#include <cmath>

#include "core/recipe.h"
#include "core/util/lists.h"

namespace opsieve {
namespace {

using Kind = Formula::Kind;

// Enough to add the largest product of a formula to the smallest without losing it.
constexpr mpfr_prec_t kTrueBits = 4096;

struct Real {
  Real() { mpfr_init2(value, kTrueBits); }
  Real(const Real&) = delete;
  ~Real() { mpfr_clear(value); }

  mpfr_t value;
};

void evaluate_truly(const Formula& formula, int64_t lane, mpfr_t result) {
  if (formula.kind == Kind::input) {
    mpfr_set_d(result, formula.values.at(lane), MPFR_RNDN);
    return;
  }
  evaluate_truly(formula.operands.front(), lane, result);
  Real next;
  for (size_t i = 1; i < formula.operands.size(); ++i) {
    evaluate_truly(formula.operands[i], lane, next.value);
    (formula.kind == Kind::product ? mpfr_mul : mpfr_add)(result, result, next.value, MPFR_RNDN);
  }
  for (const Formula& scale : formula.scales) {
    evaluate_truly(scale, lane, next.value);
    mpfr_mul(result, result, next.value, MPFR_RNDN);
  }
  if (formula.kind == Kind::rsqrt) mpfr_rec_sqrt(result, result, MPFR_RNDN);
  if (formula.kind != Kind::sigmoid) return;
  // A relative error of 2^-128 is enough here, and far sooner done.
  mpfr_set_prec(next.value, 128);
  mpfr_neg(result, result, MPFR_RNDN);
  mpfr_exp(next.value, result, MPFR_RNDN);
  mpfr_add_ui(result, next.value, 1, MPFR_RNDN);
  mpfr_ui_div(result, 1, result, MPFR_RNDN);
}

// Primitives take their operands as a list in braces.
template <class Use>
auto with_bounds(const Arithmetic& f, const std::vector<Formula>& list, Use use) {
  const auto at = [&](size_t i) { return list[i].bounds(f); };
  switch (list.size()) {
    case 1: return use({at(0)});
    case 2: return use({at(0), at(1)});
    case 3: return use({at(0), at(1), at(2)});
    default: return use({at(0), at(1), at(2), at(3)});
  }
}

}  // namespace

Tensor hostile_values(Dice& dice, DType dtype, const Shape& shape) {
  using enum Recipe::Kind;
  const FloatFormat format = format_of(dtype);
  const double top = std::ilogb(format.largest);
  const double bottom = format.min_exponent - format.precision + 1;
  const std::array<Recipe, 12> recipes = {{{normal, 1},
                                           {normal, 1},
                                           {normal, 40},
                                           {uniform, 0, 4},
                                           {integers, -3, 3},
                                           {integers, -3000, 3000},
                                           {cancelling, 256, 0.01},
                                           {magnitudes, -12, 12},
                                           {magnitudes, bottom, top},
                                           {magnitudes, top - 2, top},
                                           {magnitudes, bottom, format.min_exponent + 2.0},
                                           {magnitudes, std::floor(bottom / 2), -top / 2 + 3.5}}};
  Recipe recipe = recipes[dice() % recipes.size()];
  recipe.seed = static_cast<uint32_t>(dice());
  if (dice() % 6 == 0) recipe.density = 0.3;
  if (dice() % 6 == 0) {
    const double u = format.unit_roundoff();
    recipe.specials = {1,        u,         1 / u, format.largest, format.smallest_normal(),
                       HUGE_VAL, -HUGE_VAL, NAN};
    recipe.special_share = 0.2;
  }
  return fill(recipe, dtype, shape);
}

Formula Formula::draw(Dice& dice, DType dtype, int64_t lanes, int depth) {
  if (depth == 0) return {.values = hostile_values(dice, dtype, {lanes})};
  const auto some = [&](uint64_t count) {
    std::vector<Formula> list;
    while (list.size() < count) {
      list.push_back(draw(dice, dtype, lanes, dice() % 3 == 0 ? depth - 1 : 0));
    }
    return list;
  };
  Formula formula{static_cast<Kind>(1 + dice() % 5)};
  if (formula.kind != Kind::dot) {
    formula.operands = some(formula.kind > Kind::dot ? 1 : 2 + dice() % 3);
    return formula;
  }
  for (uint64_t terms = 1 + dice() % 8; terms > 0; --terms) {
    formula.operands.push_back({Kind::product, {}, some(1 + dice() % 3)});
  }
  formula.scales = some(dice() % 4);
  return formula;
}

std::string Formula::describe(int64_t lane) const {
  constexpr std::array kNames = {"", "sum", "product", "dot", "sigmoid", "rsqrt"};
  if (kind == Kind::input) return fmt::format("{}", values.at(lane));
  std::vector<std::string> parts;
  parts.reserve(operands.size() + scales.size());
  for (const Formula& each : operands) parts.push_back(each.describe(lane));
  for (const Formula& each : scales) parts.push_back("scale " + each.describe(lane));
  return fmt::format("{}({})", kNames[static_cast<size_t>(kind)], join(parts, ", "));
}

Bounded Formula::bounds(const Arithmetic& f) const {
  switch (kind) {
    case Kind::input: return f.load(values, {0, values.count()});
    case Kind::sum: return with_bounds(f, operands, [&](Operands x) { return f.sum(x); });
    case Kind::product: return with_bounds(f, operands, [&](Operands x) { return f.product(x); });
    case Kind::sigmoid: return f.sigmoid(operands.front().bounds(f));
    case Kind::rsqrt: return f.rsqrt(operands.front().bounds(f));
    case Kind::dot: break;
  }
  const Formula* input = this;
  while (input->kind != Kind::input) input = &input->operands.front();
  Terms terms(input->values.count());
  for (const Formula& term : operands) {
    with_bounds(f, term.operands, [&](Operands x) { f.add(terms, x); });
  }
  if (scales.empty()) return f.total(terms);
  return with_bounds(f, scales, [&](Operands x) { return f.total(terms, x); });
}

double Formula::truth(int64_t lane) const {
  Real result;
  evaluate_truly(*this, lane, result.value);
  return mpfr_get_d(result.value, MPFR_RNDN);
}

double LegalKernel::operand(double value) const {
  const bool is_flushed = flushes && std::abs(value) < format_of(compute).smallest_normal();
  return is_flushed ? std::copysign(0.0, value) : value;
}

// Joining any two values that are left reaches every order and grouping.
double LegalKernel::combine(std::vector<double> values, bool multiplies) {
  const bool is_in_sequence = dice() % 2 == 0;
  while (values.size() > 1) {
    if (!is_in_sequence) std::swap(values.back(), values[dice() % values.size()]);
    const double one = operand(values.back());
    values.pop_back();
    double& other = is_in_sequence ? values.back() : values[dice() % values.size()];
    other = rounded(multiplies ? one * operand(other) : one + operand(other));
  }
  return values.front();
}

double LegalKernel::dot(std::vector<std::vector<double>> terms, const std::vector<double>& scales) {
  std::vector<double> afterwards;
  for (const double scale : scales) {
    if (dice() % 2 == 0) {
      afterwards.push_back(scale);
    } else {
      for (std::vector<double>& term : terms) term.push_back(scale);
    }
  }
  const bool fuses = compute == DType::f32 && dice() % 2 == 0;
  std::vector<double> parts;
  for (std::vector<double>& term : terms) {
    if (fuses && term.size() > 1 && !parts.empty() && dice() % 8 != 0) {
      const auto last = static_cast<float>(operand(term.back()));
      term.pop_back();
      const auto rest = static_cast<float>(operand(combine(term, true)));
      parts.back() = operand(std::fma(last, rest, static_cast<float>(operand(parts.back()))));
    } else {
      parts.push_back(combine(term, true));
    }
  }
  afterwards.push_back(combine(parts, false));
  return combine(afterwards, true);
}

double LegalKernel::sigmoid(double x) {
  const uint64_t form = dice() % (may_use_tanh ? 3 : 2);
  if (form == 2) return rounded(rounded(0.5 * rounded(std::tanh(rounded(x / 2)))) + 0.5);
  // In f16, e^-x overflows where the sigmoid is still a subnormal number.
  if (x < 0 && (form == 1 || compute == DType::f16)) {
    const double power = rounded(std::exp(x));
    return rounded(power / rounded(1 + power));
  }
  return rounded(1 / rounded(1 + rounded(std::exp(-x))));
}

double LegalKernel::evaluate(const Formula& formula, int64_t lane) {
  const auto evaluate_all = [&](const std::vector<Formula>& list) {
    std::vector<double> values;
    values.reserve(list.size());
    for (const Formula& each : list) values.push_back(evaluate(each, lane));
    return values;
  };
  switch (formula.kind) {
    case Kind::input: return formula.values.at(lane);
    case Kind::product: return combine(evaluate_all(formula.operands), true);
    case Kind::sigmoid: return sigmoid(operand(evaluate(formula.operands.front(), lane)));
    case Kind::rsqrt:
      return rounded(1 / rounded(std::sqrt(operand(evaluate(formula.operands.front(), lane)))));
    default: break;
  }
  std::vector<std::vector<double>> terms;
  terms.reserve(formula.operands.size());
  for (const Formula& term : formula.operands) {
    terms.push_back(term.kind == Kind::product ? evaluate_all(term.operands)
                                               : std::vector{evaluate(term, lane)});
  }
  return dot(std::move(terms), evaluate_all(formula.scales));
}

}  // namespace opsieve
