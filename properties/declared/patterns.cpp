#include "properties/declared/patterns.h"

#include <algorithm>
#include <cmath>

#include "properties/generate/values.h"

namespace opsieve::declared {
namespace {

using Kind = Recipe::Kind;

// Longer than any axis, so that a ridge keeps reaching the end when its tensor grows.
constexpr int64_t kEndless = int64_t{1} << 36;
// exp(-30) is lost beside 1 in f32, and 30 is still far from any overflow.
constexpr double kTallest = 30;

// A part of the tensor's range that is as near to zero as it can be.
struct Room {
  double middle;
  double radius;
  double top;
};

Room room_of(const TensorSpec& spec) {
  auto [low, high] = spec.domain.within.value_or(std::pair(-HUGE_VAL, HUGE_VAL));
  const double nearest = std::clamp(0.0, low, high);
  const double reach = std::max(kTallest, std::abs(nearest));
  low = std::max({low, nearest - reach, lowest_of(spec.dtype), lowest_of(DType::f32)});
  high = std::min({high, nearest + reach, highest_of(spec.dtype), highest_of(DType::f32)});
  const double radius = std::clamp((high - low) / 8, 0.0, std::max(1.0, std::abs(nearest) / 8));
  return {std::max(low + radius, std::min(nearest, high - radius)), radius, high};
}

// Counted from the end. A longer axis is likelier, since sums and sorts go along those.
int64_t draw_axis(Draw& draw, const Shape& shape) {
  const auto weights = transformed(shape, [](int64_t extent) -> int64_t {
    return extent > 8 ? 8 : extent > 1 ? 4 : 1;
  });
  return static_cast<int64_t>(draw.weighted(weights)) - std::ssize(shape);
}

// Any, and more often an end of the axis or of a tile.
int64_t draw_position(Draw& draw, int64_t extent) {
  const auto any = static_cast<int64_t>(draw.in_turn(std::max<int64_t>(extent, 1)));
  const int64_t tile = int64_t{16} << draw.between(0, 5);
  const int64_t edge = any / tile * tile;
  return std::max<int64_t>(draw.one_of({any, any, any, any, extent - 1, edge, edge - 1}), 0);
}

Recipe with_peak(Draw& draw, const TensorSpec& spec, const Shape& shape) {
  Recipe recipe = draw_background(draw, spec);
  const Room room = room_of(spec);
  const double height = (room.top - room.middle) * draw.one_of({1.0, 1.0, 0.5});
  if (draw.percent(20)) {
    Shape at;
    for (const int64_t extent : shape) at.push_back(draw_position(draw, extent));
    recipe.overrides.push_back({at, round_to(spec.dtype, room.middle + height)});
    return recipe;
  }
  const int64_t axis = draw_axis(draw, shape);
  Ridge peak{.axis = axis, .start = draw_position(draw, shape.end()[axis]), .height = height};
  // Each row then has its peak at another position.
  if (axis > -std::ssize(shape) && draw.percent(30)) {
    peak.shift = 1;
    peak.start = std::max<int64_t>(peak.start - shape.end()[axis - 1] + 1, 0);
  }
  recipe.ridges.push_back(peak);
  return recipe;
}

Recipe with_rise(Draw& draw, const TensorSpec& spec, const Shape& shape) {
  Recipe recipe = draw_background(draw, spec);
  const Room room = room_of(spec);
  // With no noise, every element is a new maximum.
  if (draw.percent(40)) recipe = Recipe::constant(room.middle);
  const int64_t axis = draw_axis(draw, shape);
  const double climb = std::max(room.top - room.middle - room.radius, 0.0);
  const double step = climb / static_cast<double>(std::max<int64_t>(shape.end()[axis] - 1, 1));
  const bool falls = draw.percent(20);
  recipe.ridges.push_back({axis, 0, kEndless, 0, falls ? climb : 0, falls ? -step : step});
  return recipe;
}

Recipe with_ties(Draw& draw, const TensorSpec& spec) {
  Recipe recipe = draw_background(draw, spec);
  const Room room = room_of(spec);
  // The first is above all the rest, so the maximum is tied.
  for (int64_t left = draw.between(1, 3), eighths = 10; left > 0; --left) {
    recipe.specials.push_back(
        round_to(spec.dtype, room.middle + room.radius * static_cast<double>(eighths) / 8));
    eighths -= draw.between(1, 9);
  }
  recipe.special_share = draw.one_of({1.0, 1.0, 0.5, 0.1});
  return recipe;
}

Recipe with_powers(Draw& draw, const TensorSpec& spec) {
  const auto [low, high] = spec.domain.within.value_or(std::pair(-HUGE_VAL, HUGE_VAL));
  const double largest = std::min({std::max(-low, high), highest_of(spec.dtype), 0x1p15});
  const int64_t most = std::ilogb(std::max(largest, 0x1p-126));
  const int64_t least = std::ilogb(std::clamp(std::max(low, -high), 0x1p-14, 0x1p15));
  const int64_t top = draw.between(std::min(least, most), most);
  const int64_t bottom = std::max(top - draw.one_of<int64_t>({0, 2, 8}), std::min(least, most));
  Recipe recipe{Kind::powers, static_cast<double>(bottom), static_cast<double>(top), draw.seed()};
  if (is_float(spec.dtype) && draw.percent(30)) {
    recipe.specials = with_neighbours(spec.dtype, power_of_two(static_cast<int>(top)));
    recipe.special_share = draw.one_of({0.05, 0.5});
  }
  return recipe;
}

// Sets a stretch of the last axis to 1.
Ridge draw_run(Draw& draw, int64_t width) {
  const int64_t cut = draw_position(draw, width);
  switch (draw.below(3)) {
    case 0: return {.length = std::max<int64_t>(cut, 1)};
    case 1: return {.start = cut, .length = kEndless};
    default: return {.start = cut / 2, .length = std::max<int64_t>(width / 2, 1)};
  }
}

// Sets a band around a diagonal to 1: all that is up to it, or a window.
Ridge draw_band(Draw& draw, const Shape& shape) {
  const int64_t width = shape.back();
  const int64_t diagonal = draw.percent(50) ? width - shape.end()[-2] : 0;
  const int64_t before = draw.percent(50) ? kEndless : draw_position(draw, width);
  const int64_t after = draw.percent(75) ? 0 : draw_position(draw, width) / 2;
  return {.start = diagonal - before, .length = before + after + 1, .shift = 1};
}

}  // namespace

Recipe draw_background(Draw& draw, const TensorSpec& spec) {
  const Room room = room_of(spec);
  // Factors of one sign pass a pattern on to a product.
  const double low = draw.percent(30) ? room.middle : room.middle - room.radius;
  const auto in_f32 = [](double end) {
    return std::clamp(end, lowest_of(DType::f32), highest_of(DType::f32));
  };
  return {Kind::uniform, in_f32(low), in_f32(room.middle + room.radius), draw.seed()};
}

Recipe draw_pattern(Draw& draw, const TensorSpec& spec, const Shape& shape) {
  const int64_t has_axes = shape.empty() ? 0 : 1;
  switch (draw.weighted({2, 2, 4 * has_axes, 3 * has_axes})) {
    case 0: return with_ties(draw, spec);
    case 1: return with_powers(draw, spec);
    case 2: return with_peak(draw, spec, shape);
    default: return with_rise(draw, spec, shape);
  }
}

Recipe draw_mask(Draw& draw, const Shape& shape) {
  const size_t kind = draw.weighted({4, shape.empty() ? 0 : 3, shape.size() < 2 ? 0 : 3});
  Recipe recipe = Recipe::constant(1);
  if (kind == 0) {
    recipe.density = draw.one_of<double>({0.5, 0.5, 0.9, 0.1, 1, 0});
    recipe.seed = draw.seed();
    return recipe;
  }
  Ridge ridge = kind == 1 ? draw_run(draw, shape.back()) : draw_band(draw, shape);
  // 1 hides an element in some interfaces, and keeps it in others.
  if (draw.percent(50)) ridge.height = -1;
  recipe.first = ridge.height < 0 ? 1 : 0;
  recipe.ridges.push_back(ridge);
  return recipe;
}

Recipe draw_indices(Draw& draw, const Domain& domain, int64_t limit, int64_t rank) {
  const auto last = static_cast<double>(std::clamp<int64_t>(limit - 1, 0, INT32_MAX));
  Recipe recipe = Recipe::integers(0, last, draw.seed());
  switch (draw.weighted({6, 2, 1, 1})) {
    case 0:
      if (draw.percent(50)) recipe.overrides.push_back({Shape(rank, -1), last});
      break;
    case 1: recipe.second = std::min(last, 2.0); break;
    case 2: recipe = {Kind::ramp, 0, 1}; break;
    default: recipe = Recipe::constant(draw.percent(50) ? last : 0);
  }
  if (!domain.has_none || domain.paging || draw.percent(30)) return recipe;
  if (draw.percent(30)) {
    recipe.overrides.push_back({Shape(rank, draw.percent(50) ? -1 : 0), -1});
    return recipe;
  }
  recipe.seed = draw.seed();
  recipe.specials = {-1};
  recipe.special_share = draw.one_of({0.1, 0.25, 0.5, 0.9, 1.0});
  return recipe;
}

}  // namespace opsieve::declared
