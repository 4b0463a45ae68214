#include "importing/values.h"

#include <algorithm>
#include <cmath>

#include "properties/generate/draw.h"

namespace opsieve::importing {
namespace {

using Kind = Recipe::Kind;
using Range = std::pair<double, double>;

// TTK's default.
constexpr Range kDefaultRange = {-2, 2};
// How many deviations the normal recipe reaches from its mean.
constexpr double kReach = 3.5;

double fitted(DType dtype, double value) {
  if (is_integer(dtype) && std::isnan(value)) throw InputError("nan does not fit {}", dtype);
  return round_to(dtype, value);
}

// The part of the range that both the dtype and a recipe can hold.
Range narrowed(Range range, DType dtype) {
  const DType widest = is_integer(dtype) ? DType::int32 : DType::f32;
  const double least = std::max(lowest_of(dtype), lowest_of(widest));
  const double most = std::min(highest_of(dtype), highest_of(widest));
  range = {std::clamp(range.first, least, most), std::clamp(range.second, least, most)};
  if (!is_integer(dtype)) return range;
  return {std::min(std::ceil(range.first), std::floor(range.second)), std::floor(range.second)};
}

// A recipe draws whole bytes, so it is given each pair of int4 that the range allows.
Recipe packed_int4(const std::optional<Range>& range, uint32_t seed) {
  const auto nibble = [](double end) {
    return static_cast<int>(std::clamp(fitted(DType::int8, end), -8.0, 7.0));
  };
  const int low = range ? nibble(range->first) : -8;
  const int high = range ? nibble(range->second) : 7;
  if (high - low == 15) return {.kind = Kind::bits, .seed = seed};
  Recipe pairs{.seed = seed, .special_share = 1};
  for (int first = low; first <= high; ++first) {
    for (int second = low; second <= high; ++second)
      pairs.specials.push_back((first & 15) | (second & 15) << 4);
  }
  return pairs;
}

Recipe spread(const StatedTensor& stated, DType dtype, uint32_t seed) {
  if (stated.range && !(stated.range->first < stated.range->second))
    return Recipe::constant(fitted(dtype, stated.range->first));
  const auto [low, high] = narrowed(stated.range.value_or(kDefaultRange), dtype);
  if (stated.normal) {
    const auto [mean, deviation] = *stated.normal;
    if (!stated.range) return {Kind::normal, deviation, mean, seed};
    // If the deviation must be halved to stay in the range, the values were not normal.
    const double room = std::min(mean - low, high - mean) / kReach;
    if (room > deviation / 2) return {Kind::normal, std::min(deviation, room), mean, seed};
  }
  return {is_integer(dtype) ? Kind::integers : Kind::uniform, low, high, seed};
}

}  // namespace

Recipe recipe_for(const StatedTensor& stated, DType dtype, const Shape& shape, uint32_t seed) {
  if (dtype == DType::int4x2) return packed_int4(stated.range, seed);
  // Every code of fp4 is an ordinary number.
  if (is_pair(dtype)) return {.kind = Kind::bits, .seed = seed};
  Recipe recipe = spread(stated, dtype, seed);
  check_recipe(recipe);
  if (recipe.kind == Kind::constant) return recipe;
  const int64_t count = element_count(shape);
  const int64_t extras = std::min(std::ssize(stated.extras), count);
  for (int64_t i = 0; i < extras; ++i) {
    recipe.overrides.push_back(
        {coordinates_of(count / extras * i, shape), fitted(dtype, stated.extras[i])});
  }
  return recipe;
}

Recipe recipe_listing(const std::vector<double>& values, DType dtype, const Shape& shape) {
  for (const double value : values) {
    if (is_integer(dtype) && fitted(dtype, value) != value)
      throw InputError("{} does not fit {}", value, dtype);
  }
  const int64_t count = element_count(shape);
  if (std::ssize(values) == count) return Recipe::of(Tensor::of(dtype, shape, values));
  if (values.size() == 1) return Recipe::constant(round_to(dtype, values.front()));
  throw InputError("has {} values, but the shape {} needs {}", values.size(), format_shape(shape),
                   count);
}

std::vector<double> counts_adding_up(int64_t total, int64_t length) {
  std::vector<double> counts(length);
  RandomDraw draw(total, "", "", length);
  for (int64_t i = 0; i < length; ++i) {
    const int64_t share = total / length + (i < total % length ? 1 : 0);
    const int64_t moved = i > 0 ? draw.between(0, share / 2) : 0;
    counts[i] = static_cast<double>(share - moved);
    if (i > 0) counts[i - 1] += static_cast<double>(moved);
  }
  return counts;
}

}  // namespace opsieve::importing
