#include "core/tensor.h"

#include <gtest/gtest.h>

#include <cmath>

#include "core/call.h"
#include "core/layout.h"
#include "core/util/error.h"

namespace opsieve {
namespace {

using Values = std::vector<double>;

Tensor two_by_three() { return Tensor::of(DType::f32, {2, 3}, {0, 1, 2, 3, 4, 5}); }

TEST(Shape, IsAVectorOnBothSidesOfItsInlineSize) {
  for (int64_t rank = 0; rank <= kMaxRank; ++rank) {
    const auto edited = [&]<class List>(List list) {
      for (int64_t i = 0; i < rank; ++i) list.push_back(i);
      list.insert(list.begin() + rank / 2, -1);
      list.erase(list.begin());
      List longer = list + List{7, 8};
      longer.resize(longer.size() / 3);
      list.clear();
      list.resize(2, 5);
      return Integers(longer + list + longer);
    };
    EXPECT_EQ(edited(Shape()), edited(Integers())) << rank;
  }
}

TEST(Tensor, ViewsReadInRowMajorOrder) {
  const Tensor t = two_by_three();
  EXPECT_EQ(t.move_axis(0, 1).values(), (Values{0, 3, 1, 4, 2, 5}));
  EXPECT_EQ(t.slice(-1, 1, 2).values(), (Values{1, 2, 4, 5}));
  EXPECT_EQ(t.select(1, 2).expand({2, 2}).values(), (Values{2, 5, 2, 5}));
  EXPECT_EQ(t.move_axis(0, 1).reshape({6}).unflatten(0, {2, 3}).select(0, 1).values(),
            (Values{4, 2, 5}));
  EXPECT_TRUE(t.select(0, 1).expand({2, 3}).overlaps_itself());
  EXPECT_FALSE(t.move_axis(0, 1).overlaps_itself());
}

TEST(Layout, KeepsTheValuesAndPoisonsTheGaps) {
  const Layout layout{.order = {1, 0}, .step = {2, 1}, .padding = {1, 0}, .offset = 3};
  const Tensor t = lay_out(two_by_three(), layout, {2, 3}, kFirstPoison);
  EXPECT_EQ(t.strides, (Shape{2, 5}));
  EXPECT_EQ(t.offset, 3);
  EXPECT_TRUE(identical(t, two_by_three()));
  int gaps = 0;
  for (int64_t at = 0; at < t.storage_bytes; at += 4) {
    gaps += std::isnan(decode(DType::f32, t.storage.get() + at)) ? 1 : 0;
  }
  EXPECT_EQ(gaps, 3 + 15 - 6);
}

}  // namespace
}  // namespace opsieve
