#include "properties/generate/values.h"

#include <algorithm>
#include <cmath>

#include "core/util/lists.h"

namespace opsieve {
namespace {

using Kind = Recipe::Kind;

constexpr int64_t kLongRow = 256;

// The format whose edges matter. Random recipes compute in f32, and hifloat8 spans about as e5m2.
FloatFormat edge_format(DType dtype) {
  if (dtype == DType::hifloat8) return format_of(DType::e5m2);
  return format_of(dtype == DType::f64 ? DType::f32 : dtype);
}

double edge_value(Draw& draw, DType dtype, const ValueHints& hints) {
  if (!hints.edges.empty() && draw.percent(60)) return draw.one_of(hints.edges);
  if (is_integer(dtype)) {
    return draw.one_of<double>(
        {0, 1, std::max(lowest_of(dtype), -1.0), lowest_of(dtype), highest_of(dtype)});
  }
  const FloatFormat format = edge_format(dtype);
  const double u = format.unit_roundoff();
  // With a 1 beside them, u and 1/u make rounding ties.
  const double size = draw.one_of<double>(
      {0, 1, format.smallest_subnormal(), format.smallest_normal() - format.smallest_subnormal(),
       format.smallest_normal(), u, 1 / u, 1 + 2 * u, 1 - u, 256, 65504, format.largest / 2,
       format.largest, HUGE_VAL, NAN});
  return round_to(dtype, draw.percent(50) ? -size : size);
}

Recipe ordinary(Draw& draw, double scale) {
  scale *= draw.one_of<double>({1, 1, 1, 0.1, 3, 10});
  switch (draw.weighted({6, 2, 2, 1})) {
    case 0: return {Kind::normal, scale};
    case 1: return {Kind::uniform, -scale, scale};
    case 2: return {Kind::uniform, 0, scale};
    default: return {Kind::ramp, -scale, scale / 100};
  }
}

Recipe exact(Draw& draw) {
  const auto most = draw.one_of<double>({3, 3, 1, 2, 7, 15, 100});
  switch (draw.weighted({6, 3, 1, 1})) {
    case 0: return {Kind::integers, -most, most};
    case 1: return {Kind::integers, 1, most + 1};
    case 2: return Recipe::constant(draw.one_of<double>({1, 1, -1, 2, 3, 0.5, 0}));
    default: return {Kind::ramp, -100, 1};
  }
}

Recipe scaled(Draw& draw, DType dtype) {
  const FloatFormat format = edge_format(dtype == DType::e8m0 ? DType::bf16 : dtype);
  const int64_t least = format.min_exponent - format.precision + 1;
  const int64_t most = std::ilogb(format.largest);
  // Half the time within reach of f16, whose limits a kernel may have by mistake.
  const int64_t exponent =
      draw.percent(50) ? draw.between(least, most)
                       : draw.between(std::max<int64_t>(least, -20), std::min<int64_t>(most, 16));
  const int64_t span = draw.one_of<int64_t>({2, 8, 24, 300});
  switch (draw.weighted({4, 2, 3})) {
    case 0: return {Kind::normal, power_of_two(exponent - 1)};
    case 1:
      return {Kind::cancelling, power_of_two(exponent),
              power_of_two(exponent - draw.between(2, format.precision))};
    default:
      return {Kind::magnitudes, static_cast<double>(std::max(exponent - span, least)),
              static_cast<double>(std::min(exponent + span, most))};
  }
}

Recipe whole_numbers(Draw& draw, DType dtype) {
  const double low = std::max(lowest_of(dtype), -127.0);
  switch (draw.weighted({6, 2, 1, 1})) {
    case 0: return {Kind::bits};
    case 1: return {Kind::integers, std::max(low, -3.0), 3};
    case 2: return {Kind::integers, low, 127};
    default: return {Kind::ramp, low, 1};
  }
}

Recipe base_recipe(Draw& draw, ValueProfile value_profile, DType dtype, const ValueHints& hints) {
  if (is_integer(dtype)) return whole_numbers(draw, dtype);
  // Scales far from 1 would overflow whatever they multiply.
  if (dtype == DType::e8m0 && value_profile != ValueProfile::wild) return {Kind::powers, -4, 4};
  if (is_float8(dtype) && draw.percent(60)) return {Kind::bits};
  switch (value_profile) {
    case ValueProfile::exact: return exact(draw);
    case ValueProfile::scaled:
      return draw.percent(60) ? scaled(draw, dtype) : ordinary(draw, hints.scale);
    case ValueProfile::special: return draw.percent(25) ? exact(draw) : ordinary(draw, hints.scale);
    case ValueProfile::wild:
      return draw.percent(30) && dtype != DType::f64 ? Recipe{Kind::bits} : scaled(draw, dtype);
    default: return ordinary(draw, hints.scale);
  }
}

// Long random rows all have nearly the same maximum, and so have their tiles. That would hide one
// taken from the wrong row or from too few tiles. So each row gets a few larger values, as the
// activations of a model have.
void add_outliers(Draw& draw, DType dtype, int64_t row_length, Recipe& recipe) {
  const double usual = recipe.kind == Kind::normal
                           ? 4 * recipe.first
                           : std::max(std::abs(recipe.first), std::abs(recipe.second));
  for (int64_t quarters = 5; quarters <= 20; quarters += 3) {
    double size = usual * static_cast<double>(quarters) / 4;
    if (recipe.kind == Kind::integers) size = std::ceil(size);
    const bool is_negative = recipe.first != 0 && draw.percent(50);
    recipe.specials.push_back(round_to(dtype, is_negative ? -size : size));
  }
  recipe.special_share = 2 / static_cast<double>(row_length);
}

}  // namespace

ValueProfile draw_value_profile(Draw& draw, bool is_large) {
  using Weights = std::vector<int64_t>;
  return static_cast<ValueProfile>(draw.weighted_in_turn(
      is_large ? Weights{50, 36, 8, 3, 3, 0} : Weights{28, 20, 12, 16, 18, 6}));
}

Recipe draw_values(Draw& draw, ValueProfile value_profile, DType dtype, const ValueHints& hints,
                   int rank) {
  if (draw.one_in(16))
    value_profile =
        static_cast<ValueProfile>(draw.below(static_cast<uint64_t>(ValueProfile::wild) + 1));
  Recipe recipe = base_recipe(draw, value_profile, dtype, hints);
  if (recipe.kind != Kind::constant && recipe.kind != Kind::ramp) recipe.seed = draw.seed();
  if (value_profile == ValueProfile::sparse && hints.terms > 2 && draw.percent(70)) {
    recipe.density =
        std::min(0.5, draw.one_of<double>({2, 4, 16}) / static_cast<double>(hints.terms));
  }
  const bool has_edges =
      value_profile == ValueProfile::special || value_profile == ValueProfile::wild;
  if (!draw.percent(has_edges ? 60 : hints.edges.empty() ? 0 : 10)) {
    if (is_one_of(value_profile, {ValueProfile::ordinary, ValueProfile::exact}) &&
        is_one_of(recipe.kind, {Kind::normal, Kind::uniform, Kind::integers}) && is_float(dtype) &&
        hints.terms >= kLongRow && draw.percent(40)) {
      add_outliers(draw, dtype, hints.terms, recipe);
    }
    return recipe;
  }
  if (draw.percent(25)) {
    Shape corner(rank);
    for (int64_t& coordinate : corner) coordinate = draw.one_of<int64_t>({-1, -1, 0});
    recipe.overrides.push_back({corner, round_to(dtype, edge_value(draw, dtype, hints))});
    return recipe;
  }
  for (int64_t n = draw.between(1, 4); n > 0; --n)
    recipe.specials.push_back(edge_value(draw, dtype, hints));
  // A NaN in every sum would hide everything else.
  recipe.special_share =
      draw.one_of<double>({0.25, 0.05, 1, 0.5 / static_cast<double>(hints.terms + 1)});
  return recipe;
}

Recipe draw_counts(Draw& draw, int64_t length, int64_t mean) {
  const auto size = static_cast<double>(mean);
  Recipe recipe;
  switch (draw.weighted({3, 3, 2, 2, 1})) {
    case 0: recipe = Recipe::integers(1, std::max(2 * size - 1, 2.0), draw.seed()); break;
    case 1: recipe = Recipe::integers(0, 2 * size, draw.seed()); break;
    case 2: recipe = Recipe::constant(size); break;
    case 3: recipe = Recipe::integers(std::max(size - 1, 0.0), size + 1, draw.seed()); break;
    default:
      // One group is far longer than the rest.
      recipe = Recipe::integers(0, 1, draw.seed());
      recipe.overrides.push_back(
          {{draw.between(0, length - 1)}, size * static_cast<double>(length)});
  }
  if (draw.percent(20)) recipe.density = draw.one_of<double>({0.5, 0.5, 0.9, 0.1, 0.1, 0});
  if (length > 1 && draw.percent(25))
    recipe.overrides.push_back({{draw.one_of<int64_t>({0, -1, length / 2})}, 0});
  return recipe;
}

std::vector<double> with_neighbours(DType dtype, double value) {
  value = round_to(dtype, value);
  if (!std::isfinite(value)) return {value};
  const FloatFormat format = format_of(dtype);
  // Below a power of two the spacing halves.
  const double inward = std::copysign(format.spacing(value * (1 - format.unit_roundoff())), value);
  return {value, value - inward, value + std::copysign(format.spacing(value), value)};
}

}  // namespace opsieve
