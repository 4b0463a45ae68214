#include "campaign/explain/tolerances.h"

#include <gtest/gtest.h>

#include <cmath>

namespace opsieve {
namespace {

using enum ToleranceResult;

// Of `count` elements that should be `exact`, `wrong` are `actual` instead.
ToleranceResult answer(std::string_view rule, DType dtype, double actual, double exact,
                       int wrong = 1, int count = 1) {
  VendorTolerances rules(dtype);
  for (int i = 0; i < count; ++i) rules.add(i < wrong ? actual : round_to(dtype, exact), exact);
  return rules.answers().at(rule);
}

TEST(VendorTolerances, PassACorrectlyRoundedResult) {
  for (const DType dtype : {DType::f32, DType::f16, DType::bf16}) {
    VendorTolerances rules(dtype);
    for (int i = 1; i <= 100; ++i) rules.add(round_to(dtype, i / 3.0), i / 3.0);
    for (const auto& [rule, leniency] : rules.answers()) EXPECT_EQ(leniency, passes) << rule;
  }
}

TEST(VendorTolerances, AssertRtolEqualExcusesAShareOfTheElementsButNotInBf16) {
  EXPECT_EQ(answer("assertRtolEqual", DType::f16, 100, 1, 2, 2000), passes);
  EXPECT_EQ(answer("assertRtolEqual", DType::f16, 100, 1, 3, 2000), fails);
  EXPECT_EQ(answer("assertRtolEqual", DType::bf16, 100, 1, 1, 2000), fails);
  // Small in either sense is enough.
  EXPECT_EQ(answer("assertRtolEqual", DType::f32, 5e-5, 1e-9), passes);
  EXPECT_EQ(answer("assertRtolEqual", DType::f32, 1e6 + 64, 1e6), passes);
  EXPECT_EQ(answer("assertRtolEqual", DType::f16, NAN, 1, 1, 2000), fails);
}

TEST(VendorTolerances, MixedToleranceExcusesOneInAHundredUpToItsCap) {
  EXPECT_EQ(answer("mixed tolerance", DType::f16, 1.0625, 1, 1, 100), passes);
  EXPECT_EQ(answer("mixed tolerance", DType::f16, 1.0625, 1, 2, 100), fails);
  EXPECT_EQ(answer("mixed tolerance", DType::f16, 1.125, 1, 1, 100), fails);
  EXPECT_EQ(answer("mixed tolerance", DType::int8, 2, 1, 1, 1000), fails);
}

TEST(VendorTolerances, MereAndMareBoundTheMeanAndTenTimesThatTheWorst) {
  EXPECT_EQ(answer("MERE/MARE", DType::bf16, 1.0625, 1, 1, 10), passes);
  EXPECT_EQ(answer("MERE/MARE", DType::bf16, 1.0625, 1, 2, 10), fails);
  EXPECT_EQ(answer("MERE/MARE", DType::bf16, 1.125, 1, 1, 1000), fails);
}

TEST(VendorTolerances, IscloseExcusesEvenANaN) {
  EXPECT_EQ(answer("isclose", DType::f16, NAN, 1, 1, 1000), passes);
  EXPECT_EQ(answer("isclose", DType::f16, NAN, 1, 2, 1000), fails);
}

TEST(VendorTolerances, TheDoubleBenchmarkIsSureOnlyWhereEveryBenchmarkAgrees) {
  EXPECT_EQ(answer("double benchmark", DType::f32, 1 + 0x1p-16, 1), passes);
  EXPECT_EQ(answer("double benchmark", DType::f32, 2, 1), depends);
  EXPECT_EQ(answer("double benchmark", DType::f32, INFINITY, 1), depends);
  EXPECT_EQ(answer("double benchmark", DType::f16, NAN, 1), depends);
  EXPECT_EQ(answer("double benchmark", DType::f16, 1, INFINITY), depends);
  EXPECT_EQ(answer("double benchmark", DType::int8, 2, 1), fails);
  // Two errors of any size are let through where the result is near zero.
  EXPECT_EQ(answer("double benchmark", DType::f32, 1, 0, 2, 10), passes);
  EXPECT_EQ(answer("double benchmark", DType::f32, 1, 0, 3, 10), depends);
}

}  // namespace
}  // namespace opsieve
