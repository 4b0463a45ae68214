#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/tensor.h"

namespace opsieve {

// One element set by hand. A negative coordinate counts from the end of its axis.
struct Override {
  Shape at;
  double value = 0;
};

// A stretch of one axis whose values are raised: a peak, a rise, a run or a band of a mask.
struct Ridge {
  // Counted from the end, as -1. A tensor with fewer axes has no such ridge.
  int64_t axis = -1;
  int64_t start = 0;
  int64_t length = 1;
  // How far it moves for each step along the axis before.
  int64_t shift = 0;
  // What is added at its start, and how much more at each further step.
  double height = 1;
  double slope = 0;
};

// A tensor's values. Each is a pure function of the recipe and the element's coordinates, so that
// a smaller tensor keeps the values that remain. Stored cases depend on every bit of it:
// docs/reference/case-format.md has the definition, and a change of behaviour needs a new kind.
struct Recipe {
  enum class Kind : uint8_t {
    constant,    // first
    normal,      // bell-shaped, with deviation `first` around `second`
    uniform,     // from `first` to `second`
    integers,    // whole numbers from `first` to `second`
    magnitudes,  // either sign, with a binary exponent from `first` to `second`
    ramp,        // first + second * a position that wraps at 251
    cancelling,  // `first` with alternating signs, plus noise of deviation `second`
    bits,        // any bit pattern
    powers,      // magnitudes that are exact powers of two
    literal,
  };

  Kind kind = Kind::constant;
  double first = 0;
  double second = 0;
  uint32_t seed = 0;
  // The share of elements that keep their value. The others are zero.
  double density = 1;
  // The share of elements that take one of `specials` instead.
  double special_share = 0;
  std::vector<double> specials;
  std::vector<Override> overrides;
  // Of the tensor's rank. Where the tensor has been resized, it is cut or repeated to fit.
  Tensor literal;
  // Added before the overrides.
  std::vector<Ridge> ridges;

  static Recipe constant(double value) { return {.first = value}; }
  static Recipe normal(double deviation, uint32_t seed) {
    return {Kind::normal, deviation, 0, seed};
  }
  static Recipe integers(double low, double high, uint32_t seed) {
    return {Kind::integers, low, high, seed};
  }
  static Recipe of(Tensor values) { return {.kind = Kind::literal, .literal = std::move(values)}; }
};

// What a case file calls a kind and its two parameters, and their defaults.
struct RecipeWords {
  Recipe::Kind kind;
  std::string_view name;
  std::string_view first;
  std::string_view second;
  double first_default;
  double second_default;
};

// Every kind but literal, in their order.
inline constexpr RecipeWords kRecipeWords[] = {
    {Recipe::Kind::constant, "constant", "value", "", 0, 0},
    {Recipe::Kind::normal, "normal", "deviation", "mean", 1, 0},
    {Recipe::Kind::uniform, "uniform", "low", "high", 0, 1},
    {Recipe::Kind::integers, "integers", "low", "high", -4, 4},
    {Recipe::Kind::magnitudes, "magnitudes", "low_exponent", "high_exponent", -10, 10},
    {Recipe::Kind::ramp, "ramp", "start", "step", 0, 1},
    {Recipe::Kind::cancelling, "cancelling", "size", "noise", 256, 1},
    {Recipe::Kind::bits, "bits", "", "", 0, 0},
    {Recipe::Kind::powers, "powers", "low_exponent", "high_exponent", -10, 10},
};
inline const RecipeWords& words_of(Recipe::Kind kind) {
  return kRecipeWords[static_cast<size_t>(kind)];
}

// Throws InputError, naming the field, if a parameter is out of range.
void check_recipe(const Recipe& recipe);
// The dense tensor of the recipe's values. An override outside the shape moves to the nearest
// element.
Tensor fill(const Recipe& recipe, DType dtype, const Shape& shape);

}  // namespace opsieve
