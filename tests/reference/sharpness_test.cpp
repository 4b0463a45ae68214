// An interval that allowed everything would be sound too. These say what must be left out.

#include <gtest/gtest.h>

#include <cmath>

#include "core/recipe.h"
#include "reference/bounds/allowed.h"
#include "reference/bounds/reductions.h"

namespace opsieve {
namespace {

const Arithmetic& f() {
  static const Arithmetic kGeneric({});
  return kGeneric;
}

Bounded x(double value) { return f().load(Tensor::of(DType::f32, {1}, {value}), {0, 1}); }

std::string allowed(const Bounded& result, DType dtype = DType::f32, Ties ties = Ties::to_even) {
  return Allowed::after_cast(result[0], dtype, ties).describe();
}

Bounded sum_of(const Tensor& terms) { return f().total(terms_along_rows(f(), {terms}, {0, 1})); }

TEST(Sharpness, SumsOfSmallIntegersAreExactAtAnyLength) {
  EXPECT_EQ(allowed(sum_of(fill(Recipe::constant(1), DType::bf16, {3000})), DType::bf16),
            "3008 exactly");
  EXPECT_EQ(allowed(sum_of(fill(Recipe::constant(3), DType::f32, {1 << 20}))), "3145728 exactly");
  // One more than f32 can count to.
  EXPECT_GT(f().sum({x(0x1p24), x(1), x(-1)})[0].radius, 0);
}

TEST(Sharpness, ZerosAddNoError) {
  Recipe sparse = Recipe::constant(0);
  sparse.overrides = {{{5}, 0.1}, {{-1}, 0.7}};
  EXPECT_LT(sum_of(fill(sparse, DType::f32, {20480}))[0].radius, 0x1p-24);
  EXPECT_EQ(allowed(f().product({f().sigmoid(x(0.3)), x(0)})), "0 exactly");
}

TEST(Sharpness, ATieGoesAsTheProfileSays) {
  const Bounded tie = f().sum({x(256), x(1)});
  EXPECT_EQ(allowed(tie, DType::bf16, Ties::to_even), "256 exactly");
  EXPECT_EQ(allowed(tie, DType::bf16, Ties::away_from_zero), "258 exactly");
  EXPECT_EQ(allowed(tie, DType::bf16, Ties::either_way), "256 to 258");
  // A truncating cast would give 256.
  EXPECT_EQ(allowed(f().sum({x(256), x(1.5)}), DType::bf16, Ties::either_way), "258 exactly");
}

TEST(Sharpness, GroupingBinds) {
  const double offset = round_to(DType::f32, -126.99);
  const double scale = round_to(DType::f32, 0.3);
  const Bounded y = f().product({f().sum({x(127), x(offset)}), x(scale)});
  const double distributed =
      round_to(DType::f32, 127 * scale) + round_to(DType::f32, offset * scale);
  EXPECT_FALSE(Allowed::after_cast(y[0], DType::f32, Ties::either_way).contains(distributed));
}

TEST(Sharpness, FunctionsAreWithinAFewRoundings) {
  EXPECT_LT(f().sigmoid(x(1))[0].radius, 6 * 0x1p-24);
  EXPECT_LT(f().rsqrt(x(4))[0].radius, 2.1 * 0x1p-24);
  EXPECT_EQ(f().sigmoid(x(100))[0].flags, 0) << "e^x / (e^x + 1) is a defect";
}

TEST(Sharpness, NonFiniteResultsAreAllowedOnlyWhereTheyCanArise) {
  EXPECT_EQ(allowed(f().sum({x(HUGE_VAL), x(1)})), "inf");
  EXPECT_EQ(allowed(f().sum({x(HUGE_VAL), x(-HUGE_VAL)})), "nan");
  EXPECT_EQ(allowed(f().product({x(HUGE_VAL), x(0)})), "nan");
  EXPECT_EQ(allowed(f().product({x(-HUGE_VAL), x(2)})), "-inf");
  EXPECT_EQ(allowed(clamp(x(NAN), -1, 1)), "nan");
  EXPECT_EQ(f().sum({x(3e38), x(3e38), x(-3e38)})[0].flags, kPlusInfinity);
  EXPECT_EQ(f().sum({x(1e38), x(1e38)})[0].flags, 0);
}

}  // namespace
}  // namespace opsieve
