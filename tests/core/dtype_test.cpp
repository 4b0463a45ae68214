#include "core/dtype.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "core/recipe_lanes.h"
#include "core/tensor.h"
#include "tests/support/simd.h"

namespace opsieve {
namespace {

double value_of(DType dtype, uint32_t code) {
  return decode(dtype, reinterpret_cast<const std::byte*>(&code));
}

uint32_t code_of(DType dtype, double value) {
  uint32_t code = 0;
  encode(dtype, value, reinterpret_cast<std::byte*>(&code));
  return code;
}

// Zero and every positive finite value, ascending.
std::vector<double> ladder_of(DType dtype) {
  std::vector<double> values;
  for (uint32_t code = 0; code < 1U << (8 * size_of(dtype) - 1); ++code) {
    if (std::isfinite(value_of(dtype, code))) values.push_back(value_of(dtype, code));
  }
  std::sort(values.begin(), values.end());
  return values;
}

TEST(DType, DecodesEverySixteenBitCodeAsTheCompilerDoes) {
  const auto same = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
  for (uint32_t code = 0; code < 1 << 16; ++code) {
    const auto half = std::bit_cast<_Float16>(static_cast<uint16_t>(code));
    ASSERT_PRED2(same, value_of(DType::f16, code), static_cast<double>(half));
    ASSERT_PRED2(same, value_of(DType::bf16, code), std::bit_cast<float>(code << 16));
    // e5m2 is the top byte of an f16.
    if (code % 256 == 0) {
      ASSERT_PRED2(same, value_of(DType::e5m2, code >> 8), static_cast<double>(half));
    }
  }
}

TEST(DType, DecodesTheDocumentedEightBitCodes) {
  const std::vector<std::pair<uint32_t, double>> hifloat8 = {
      {0x00, 0},   {0x01, 0x1p-22}, {0x08, 1},     {0x0f, 1.875},    {0x10, 2},
      {0x18, 0.5}, {0x6e, 32768},   {0x88, -1},    {0x6f, HUGE_VAL}, {0xef, -HUGE_VAL},
      {0x20, 4},   {0x40, 16},      {0x50, 0x1p-4}};
  for (const auto& [code, value] : hifloat8) EXPECT_EQ(value_of(DType::hifloat8, code), value);
  EXPECT_TRUE(std::isnan(value_of(DType::hifloat8, 0x80)));
  EXPECT_EQ(value_of(DType::e4m3fn, 0x01), 0x1p-9);
  EXPECT_EQ(value_of(DType::e4m3fn, 0x38), 1);
  EXPECT_EQ(value_of(DType::e4m3fn, 0xfe), -448);
  EXPECT_TRUE(std::isnan(value_of(DType::e4m3fn, 0x7f)));
}

TEST(DType, RoundsEveryTieAndItsNeighboursOnce) {
  for (const DType dtype : {DType::f16, DType::bf16, DType::e5m2, DType::e4m3fn, DType::hifloat8}) {
    SCOPED_TRACE(name_of(dtype));
    const std::vector<double> ladder = ladder_of(dtype);
    EXPECT_EQ(ladder.back(), highest_of(dtype));
    for (size_t i = 1; i < ladder.size(); ++i) {
      const double low = ladder[i - 1];
      const double high = ladder[i];
      const double tie = (low + high) / 2;
      const bool goes_up = dtype == DType::hifloat8 || code_of(dtype, high) % 2 == 0;
      ASSERT_EQ(round_to(dtype, -high), -high);
      ASSERT_EQ(round_to(dtype, tie), goes_up ? high : low);
      // Rounding through f32 would turn these into ties.
      ASSERT_EQ(round_to(dtype, std::nextafter(tie, 0)), low);
      ASSERT_EQ(round_to(dtype, -std::nextafter(tie, HUGE_VAL)), -high);
    }
  }
}

TEST(DType, OverflowsOrSaturates) {
  EXPECT_EQ(round_to(DType::f16, 65519.99), 65504);
  EXPECT_EQ(round_to(DType::f16, 65520), HUGE_VAL);
  EXPECT_EQ(round_to(DType::bf16, -0x1.ffp127), -HUGE_VAL);
  EXPECT_EQ(round_to(DType::f32, 1e300), HUGE_VAL);
  EXPECT_EQ(round_to(DType::e4m3fn, 1e6), 448);
  EXPECT_EQ(round_to(DType::int8, -1e6), -128);
  EXPECT_EQ(round_to(DType::int32, 2.5), 2);
}

TEST(DType, VectorCastsAgreeWithScalarOnesAtEveryTie) {
  for (const DType dtype : {DType::f16, DType::bf16}) {
    std::vector<float> values = {HUGE_VALF, -HUGE_VALF, 65520, 0x1.ffp127F, NAN};
    const std::vector<double> ladder = ladder_of(dtype);
    for (size_t i = 1; i < ladder.size(); ++i) {
      const auto tie = static_cast<float>((ladder[i - 1] + ladder[i]) / 2);
      values.insert(values.end(),
                    {tie, std::nextafter(tie, 0.0F), -std::nextafter(tie, HUGE_VALF)});
    }
    const Tensor scalar = Tensor::of(dtype, {std::ssize(values)}, {values.begin(), values.end()});
    values.resize(values.size() + recipe_lanes::kRecipeBlock);
    on_each_simd_target([&](const std::string& target) {
      const Tensor vector = Tensor::empty(dtype, scalar.shape);
      recipe_lanes::narrow(values.data(), dtype, vector.data(), vector.count());
      EXPECT_TRUE(identical(vector, scalar)) << name_of(dtype) << " on " << target;
    });
  }
}

TEST(DType, PrintsTheShortestNumberThatReadsBack) {
  EXPECT_EQ(format_number(DType::f16, round_to(DType::f16, 0.1)), "0.1");
  EXPECT_EQ(format_number(DType::bf16, 258), "258");
  for (const DType dtype : {DType::f16, DType::bf16}) {
    for (const double value : ladder_of(dtype)) {
      ASSERT_EQ(round_to(dtype, std::stod(format_number(dtype, value))), value);
    }
  }
}

}  // namespace
}  // namespace opsieve
