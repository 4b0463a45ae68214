#include "core/recipe.h"

#include <gtest/gtest.h>

#include <cmath>

#include "properties/generate/draw.h"
#include "tests/support/simd.h"

namespace opsieve {
namespace {

using Kind = Recipe::Kind;

// The digests come from a separate implementation of the definition in
// docs/reference/case-format.md. Users' stored cases depend on them: they never change.
const std::vector<std::pair<Recipe, uint64_t>>& frozen_recipes() {
  constexpr uint32_t kSeed = 12345;
  static const std::vector<std::pair<Recipe, uint64_t>> kRecipes = {
      {{Kind::constant, 0.1, 0, kSeed}, 0xb2dba42186a6178b},
      {{Kind::normal, 30, 0.7, kSeed}, 0x90e237efc7073a45},
      {{Kind::uniform, -0.3, 100, kSeed}, 0x8ba77e30d0a0c468},
      {{Kind::integers, -200, 300, kSeed}, 0x83bc8f23c74f3d67},
      {{Kind::magnitudes, -30, 20, kSeed}, 0x6edf53341cbe3f70},
      {{Kind::ramp, -100, 0.9, kSeed}, 0x22421b14e5956d07},
      {{Kind::cancelling, 100, 0.3, kSeed}, 0xdab800884e5c54c5},
      {{Kind::bits, 0, 0, kSeed}, 0xf55eae4478a7451a},
      {{Kind::normal, 30, 0.7, kSeed, 0.5, 0.2, {0.25, -7, 65504}}, 0x886c9a456f83d230}};
  return kRecipes;
}

TEST(Recipe, GivesTheFrozenBitsOnEveryTarget) {
  on_each_simd_target([](const std::string& target) {
    for (const auto& [recipe, digest] : frozen_recipes()) {
      std::string bytes;
      for (const DType dtype : {DType::f32, DType::f16, DType::bf16, DType::int8, DType::int64}) {
        const Tensor tensor = fill(recipe, dtype, {3, 5, 71});
        bytes.append(reinterpret_cast<const char*>(tensor.data()), tensor.count() * size_of(dtype));
      }
      EXPECT_EQ(stable_hash(bytes), digest) << words_of(recipe.kind).name << " on " << target;
    }
  });
}

TEST(Recipe, ASmallerTensorKeepsTheValuesThatRemain) {
  for (const auto& [recipe, digest] : frozen_recipes()) {
    const Tensor large = fill(recipe, DType::f32, {4, 9, 300});
    EXPECT_TRUE(
        identical(fill(recipe, DType::f32, {4, 2, 17}), large.slice(1, 0, 2).slice(2, 0, 17)));
    EXPECT_TRUE(identical(fill(recipe, DType::f32, {9, 300}), large.select(0, 0)));
  }
}

TEST(Recipe, NormalHasItsMeanAndDeviation) {
  double sum = 0;
  double squares = 0;
  for (const double value : fill({Kind::normal, 2, 5, 1}, DType::f32, {100, 1000}).values()) {
    sum += value;
    squares += (value - 5) * (value - 5);
  }
  EXPECT_NEAR(sum / 1e5, 5, 0.03);
  EXPECT_NEAR(std::sqrt(squares / 1e5), 2, 0.03);
}

TEST(Recipe, OverridesCountFromEitherEndAndLeaveTheLiteralAlone) {
  Recipe recipe = Recipe::of(Tensor::of(DType::f16, {2, 2}, {1, 2, 3, 4}));
  recipe.overrides = {{{0, -1}, 7}, {{9, 0}, 8}};
  EXPECT_EQ(fill(recipe, DType::f16, {2, 2}).values(), (std::vector<double>{1, 7, 8, 4}));
  EXPECT_EQ(recipe.literal.values(), (std::vector<double>{1, 2, 3, 4}));
}

}  // namespace
}  // namespace opsieve
