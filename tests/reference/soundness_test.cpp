// No correct result may lie outside its interval. For a longer run:
//   build/bin/reference_test --gtest_filter='Sound*' --gtest_repeat=100

#include <gtest/gtest.h>

#include <cmath>

#include "reference/bounds/allowed.h"
#include "reference/bounds/reductions.h"
#include "tests/reference/formulas.h"
#include "tests/support/simd.h"

namespace opsieve {
namespace {

// Not a whole number of vectors.
constexpr int64_t kLanes = 37;

// Each repeat of a test goes on with other formulas.
Dice& dice() {
  static Dice shared(1);  // NOLINT(bugprone-random-generator-seed)
  return shared;
}

bool allows(const Number& number, double value) {
  return Allowed::after_cast(number, DType::f64, Ties::to_even).contains(value);
}

std::string describe(const Number& number) {
  return Allowed::after_cast(number, DType::f64, Ties::to_even).describe();
}

void expect_legal_kernels_inside(const Profile& profile, DType compute) {
  on_each_simd_target([&](const std::string& target) {
    for (int round = 0; round < 600; ++round) {
      const DType dtype = compute == DType::f32 && round % 3 == 0 ? DType::bf16 : compute;
      const Formula formula = Formula::draw(dice(), dtype, kLanes, 1 + round % 4);
      const Bounded bounds = formula.bounds(Arithmetic(profile));
      for (int64_t trial = 0; trial < 4 * kLanes; ++trial) {
        const int64_t lane = trial / 4;
        LegalKernel kernel{dice(), compute, profile.flushes_subnormals && trial % 2 == 0,
                           profile.sigmoid_by_tanh};
        const double value = kernel.evaluate(formula, lane);
        ASSERT_TRUE(allows(bounds[lane], value))
            << formula.describe(lane) << " gave " << value << ", allowed " << describe(bounds[lane])
            << " on " << target;
      }
    }
  });
}

TEST(Soundness, Generic) { expect_legal_kernels_inside({}, DType::f32); }

TEST(Soundness, Chip) {
  expect_legal_kernels_inside({.ties = Ties::to_even, .sigmoid_by_tanh = false}, DType::f32);
}

TEST(Soundness, EagerF16) {
  expect_legal_kernels_inside(Profile().computing_in(DType::f16), DType::f16);
}

TEST(Soundness, EagerBf16) {
  expect_legal_kernels_inside(Profile().computing_in(DType::bf16), DType::bf16);
}

TEST(Soundness, AScaleMayComeBetweenTheFactorsOfAnExactProduct) {
  const Arithmetic f(Profile().computing_in(DType::bf16));
  Terms terms(1);
  f.add(terms, {f.constant(0.625), f.constant(0.875)});
  const double legal = round_to(DType::bf16, round_to(DType::bf16, 0.875 * 2.21875) * 0.625);
  const double other = round_to(DType::bf16, round_to(DType::bf16, 0.625 * 2.21875) * 0.875);
  const Number bound = f.total(terms, {f.constant(2.21875)})[0];
  EXPECT_EQ(std::max(legal, other), 1.21875);
  EXPECT_TRUE(allows(bound, legal) && allows(bound, other));
}

TEST(Soundness, TheTrueValueIsAllowed) {
  const Arithmetic f({.sigmoid_by_tanh = false});
  for (int round = 0; round < 600; ++round) {
    const Formula formula = Formula::draw(dice(), DType::f32, kLanes, 1 + round % 4);
    const Bounded bounds = formula.bounds(f);
    for (int64_t lane = 0; lane < kLanes; ++lane) {
      ASSERT_TRUE(allows(bounds[lane], formula.truth(lane)))
          << formula.describe(lane) << " is " << formula.truth(lane) << ", allowed "
          << describe(bounds[lane]);
    }
  }
}

TEST(Soundness, LongDotProductsOnBothPaths) {
  const Arithmetic f({});
  on_each_simd_target([&](const std::string& target) {
    for (int round = 0; round < 150; ++round) {
      const auto length = static_cast<int64_t>(1 + dice()() % (round % 2 == 0 ? 40 : 1500));
      const Tensor x = hostile_values(dice(), DType::bf16, {2, length});
      const Tensor gain = hostile_values(dice(), DType::f32, {length});
      const Tensor weights = hostile_values(dice(), DType::f32, {1, length});
      const bool has_gain = round % 3 == 0;
      const double scale = hostile_values(dice(), DType::f32, {1}).at(0);
      std::vector<Terms> paths =
          terms_of_product(f, {x, has_gain ? &gain : nullptr, weights}, {0, 2}, {0, 1});
      if (!has_gain) paths.push_back(terms_along_rows(f, {x, weights.expand(x.shape)}, {0, 2}));
      for (int64_t row = 0; row < 2; ++row) {
        std::vector<std::vector<double>> terms(length);
        for (int64_t i = 0; i < length; ++i) {
          terms[i] = {x.at(row * length + i), weights.at(i)};
          if (has_gain) terms[i].push_back(gain.at(i));
        }
        LegalKernel kernel{dice(), DType::f32, row == 0};
        for (const Terms& path : paths) {
          ASSERT_TRUE(allows(f.total(path)[row], kernel.dot(terms, {}))) << target;
          ASSERT_TRUE(allows(f.total(path, {f.constant(scale)})[row], kernel.dot(terms, {scale})))
              << target;
        }
      }
    }
  });
}

// The vector comparison may hand a block to the scalar one, but must never pass what that fails.
TEST(Soundness, TheVectorComparisonAgreesWithTheScalarOne) {
  on_each_simd_target([&](const std::string& target) {
    int64_t passed = 0;
    for (int round = 0; round < 30000; ++round) {
      const DType dtype = std::array{DType::f32, DType::f16, DType::bf16}[round % 3];
      const auto ties = static_cast<Ties>(dice()() % 3);
      const double value = hostile_values(dice(), dtype, {1}).at(0);
      if (!std::isfinite(value)) continue;
      // On and around the ties on both sides of the value.
      const double quarter = format_of(dtype).spacing(value) / 4;
      Bounded expected(1);
      expected.set(0, {value + quarter * (static_cast<double>(dice()() % 13) - 6),
                       quarter * static_cast<double>(dice()() % 3)});
      const Lanes actual;
      actual[0] = value;
      if (!lanes::compare(format_of(dtype), ties, lanes::in(expected), actual.data(), 1).allowed[0])
        continue;
      ++passed;
      ASSERT_TRUE(Allowed::after_cast(expected[0], dtype, ties).contains(value))
          << value << " for " << describe(expected[0]) << " on " << target;
    }
    EXPECT_GT(passed, 5000);
  });
}

}  // namespace
}  // namespace opsieve
