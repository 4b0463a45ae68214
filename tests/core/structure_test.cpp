// Stored cases depend on the values here, which are worked out from docs/reference/case-format.md.

#include <gtest/gtest.h>

#include <cmath>

#include "campaign/record/case_inputs.h"
#include "core/case_file/case_file.h"
#include "core/passing.h"
#include "core/util/error.h"
#include "tests/support/support.h"

namespace opsieve {
namespace {

using Values = std::vector<double>;

// Of a tensor with these fields, beside lengths of {3, 0, 2}. It is the same once it is stored.
Values values_with(const std::string& fields) {
  const Case c = case_of("repeat_interleave_backward", R"(
      "dims": {"N": 5}, "attributes": {"dim": 0}, "tensors": {
      "self": {"dtype": "f32", "shape": [], "values": [0]},
      "repeats": {"dtype": "int64", "shape": [3], "values": [3, 0, 2], "cumulative": true},
      "grad": {)" + fields + "}}");
  const Case stored = read_case_text(case_json(c).text(), "c.json", catalog(), kDefaultMaxBytes).c;
  const Schema& schema = catalog().at(c.op).schema();
  const Tensor tensor = materialise(c, schema).input("grad");
  EXPECT_TRUE(identical(tensor, materialise(stored, schema).input("grad")));
  return tensor.values();
}

TEST(Structure, ATakenIndexMovesToTheNextFreeOne) {
  const std::string indices =
      R"("dtype": "int32", "shape": [2, 3], "values": [4, 9, -1, 4, 0, 4], "below": "N")";
  EXPECT_EQ(values_with(indices), (Values{4, 4, 1, 4, 0, 4}));
  EXPECT_EQ(values_with(indices + R"(, "distinct": "row")"), (Values{4, 0, 1, 4, 0, 1}));
  EXPECT_EQ(values_with(indices + R"(, "distinct": "all")"), (Values{4, 0, 1, 2, 3, 4}));
  EXPECT_EQ(values_with(indices + R"(, "distinct": "all", "none": true)"),
            (Values{4, 0, -1, 1, 2, 3}));
}

TEST(Structure, CoordinatesAreDistinctAsAWhole) {
  EXPECT_EQ(values_with(R"("dtype": "int64", "shape": [3, 2], "values": [0, 4, 2, 9, 1, 4],
                           "below": [2, "N"], "distinct": "all")"),
            (Values{0, 4, 1, 0, 1, 4}));
}

TEST(Structure, OnlyTheUsedEntriesOfABlockTableTakeBlocks) {
  const std::string table = R"("dtype": "int32", "shape": [3, 2], "values": [1, 1, 1, 1, 1, 1],
      "below": "N", "lengths": "repeats", "block": 2, "distinct": "all")";
  EXPECT_EQ(values_with(table), (Values{1, 2, 1, 1, 3, 1}));
  EXPECT_EQ(values_with(table + R"(, "none": true)"), (Values{1, 2, -1, -1, 3, -1}));
}

TEST(Structure, AMaskHasItsWindowOrAnOpenElementInEachRow) {
  const std::string mask =
      R"("dtype": "bool", "shape": [2, 4], "values": {"recipe": "constant", "value": 1}, )";
  EXPECT_EQ(values_with(mask + R"("window": {"after": 0})"), (Values{0, 1, 1, 1, 0, 0, 1, 1}));
  EXPECT_EQ(values_with(mask + R"("window": {"before": "N-4", "after": 0, "from_end": true})"),
            (Values{1, 0, 0, 1, 1, 1, 0, 0}));
  EXPECT_EQ(values_with(mask + R"("open_rows": true)"), (Values{1, 1, 1, 0, 1, 1, 0, 1}));
}

TEST(Structure, ARidgeRaisesAStretchOfOneAxis) {
  const auto with_ridge = [](const std::string& ridge) {
    return values_with(R"("dtype": "f16", "shape": [2, 3], "values": {"recipe": "constant",
                          "value": 1, "ridges": [)" +
                       ridge + "]}");
  };
  EXPECT_EQ(with_ridge(R"({"axis": -2, "start": 7, "height": 4})"), (Values{1, 1, 1, 5, 5, 5}));
  EXPECT_EQ(with_ridge(R"({"start": 1, "length": 9, "slope": 0.5})"),
            (Values{1, 2, 2.5, 1, 2, 2.5}));
  EXPECT_EQ(with_ridge(R"({"start": -1, "length": 2, "shift": 2})"), (Values{2, 1, 1, 1, 2, 2}));
  EXPECT_EQ(with_ridge(R"({"axis": -3})"), Values(6, 1));
  EXPECT_THROW(with_ridge(R"({"axis": 0})"), InputError);
}

TEST(Structure, PowersAreMagnitudesWithoutTheirFractions) {
  const Values powers = fill({Recipe::Kind::powers, -20, 20, 7}, DType::f32, {300}).values();
  const Values sizes = fill({Recipe::Kind::magnitudes, -20, 20, 7}, DType::f32, {300}).values();
  for (size_t i = 0; i < powers.size(); ++i)
    ASSERT_EQ(powers[i], std::copysign(std::ldexp(1.0, std::ilogb(sizes[i])), sizes[i]));
}

TEST(Structure, E8m0HoldsPowersOfTwo) {
  const Tensor codes = Tensor::of(DType::e8m0, {6}, {1, -2, 2.9, 3, 0, 1e300});
  EXPECT_EQ(codes.values(), (Values{1, 2, 2, 4, 0x1p-127, 0x1p127}));
  EXPECT_EQ(static_cast<int>(*codes.data()), 127);
  EXPECT_TRUE(std::isnan(round_to(DType::e8m0, HUGE_VAL)));
}

TEST(Structure, RangesGoByValueInEveryDtype) {
  const std::pair<double, double> ranges[] = {
      {0, 1}, {-0.1, 0.1}, {-100, -1e-7}, {0.3, HUGE_VAL}, {-1e30, 1e30}, {-HUGE_VAL, HUGE_VAL}};
  for (const DType dtype : {DType::f16, DType::bf16, DType::f32, DType::e5m2, DType::int8}) {
    Recipe recipe{.kind = Recipe::Kind::bits, .special_share = 0.2};
    recipe.specials = {0, -0.0, 1, 0.1, -0.1, -100, -1e-7, 0.3, 1e30, HUGE_VAL, -HUGE_VAL, NAN};
    const Tensor pairs = fill(recipe, dtype, {2, 500});
    for (const auto& [low, high] : ranges) {
      for (int64_t i = 0; i < pairs.size(1); ++i) {
        const Tensor pair = pairs.select(1, i);
        const auto is_inside = [&](int64_t j) { return pair.at(j) >= low && pair.at(j) <= high; };
        ASSERT_EQ(is_within(pair, {low, high}), is_inside(0) && is_inside(1))
            << name_of(dtype) << " " << pair.at(0) << " " << pair.at(1) << " from " << low;
      }
    }
  }
}

TEST(Structure, NzStoresColumnsOfTiles) {
  const Tensor matrix = fill(Recipe::integers(1, 100, 1), DType::f16, {2, 17, 20});
  const Tensor nz = to_nz(matrix);
  ASSERT_EQ(nz.shape, (Shape{2, 2, 2, 16, 16}));
  for (int64_t i = 0; i < nz.count(); ++i) {
    const int64_t row = i / 16 % 32;
    const int64_t column = i / 512 % 2 * 16 + i % 16;
    ASSERT_EQ(nz.at(i),
              row < 17 && column < 20 ? matrix.at(i / 1024 * 340 + row * 20 + column) : 0);
  }
  const Tensor back = Tensor::empty(DType::f16, matrix.shape);
  copy_from_nz(nz, back);
  EXPECT_TRUE(identical(back, matrix));
}

}  // namespace
}  // namespace opsieve
