#include "core/matching.h"

#include <gtest/gtest.h>

#include "core/util/lists.h"
#include "properties/edit/name_dimensions.h"
#include "tests/support/support.h"

namespace opsieve {
namespace {

Case with_shapes(const Named<Shape>& shapes) {
  Case c;
  for (const auto& [name, shape] : shapes) c.tensors.set(name, {DType::f32, constant_shape(shape)});
  return c;
}

std::optional<Match> matched(const Schema& schema, const Named<Shape>& shapes) {
  return match_shapes(schema, outline(with_shapes(shapes), schema));
}

// As "x[T,2*H] y[T]".
std::string named(std::string_view op, const Case& c) {
  const Case result = with_schema_dims(c, catalog().at(op).schema());
  EXPECT_EQ(shapes_of(result), shapes_of(c));
  std::vector<std::string> tensors;
  for (const auto& [name, spec] : result.tensors) {
    std::vector<std::string> extents;
    extents.reserve(spec.shape.size());
    for (const Expression& extent : spec.shape) extents.push_back(extent.text());
    tensors.push_back(name + "[" + join(extents, ",") + "]");
  }
  return join(tensors, " ");
}

TEST(Matching, ALaterTensorSaysWhereTwoGroupsMeet) {
  const Schema schema{.tensors = {{"x", "[T..., D...]"}, {"gamma", "[D...]"}}};
  const std::optional<Match> match = matched(schema, {{"x", {2, 3, 4}}, {"gamma", {3, 4}}});
  ASSERT_TRUE(match);
  EXPECT_EQ(match->groups, (Named<Shape>{{"T", {2}}, {"D", {3, 4}}}));
  EXPECT_EQ(match->shape_of(parse_pattern("[D+1, T...]")), (Shape{13, 2}));
  EXPECT_FALSE(matched(schema, {{"x", {2, 3, 4}}, {"gamma", {2, 4}}}));
}

TEST(Matching, SolvesForADimensionInsideAnExtent) {
  const Schema schema{.tensors = {{"scales", "[(D+31)//32]"}, {"x", "[2*H, D]"}}};
  const std::optional<Match> match = matched(schema, {{"scales", {2}}, {"x", {10, 40}}});
  ASSERT_TRUE(match);
  EXPECT_EQ(match->shape_of(parse_pattern("[H, D]")), (Shape{5, 40}));
  EXPECT_FALSE(matched(schema, {{"scales", {2}}, {"x", {9, 40}}}));
  EXPECT_FALSE(matched(schema, {{"scales", {3}}, {"x", {10, 40}}}));
}

TEST(Matching, TheClosestMatchBelievesTheFirstTensor) {
  const Schema schema{.tensors = {{"x", "[2*H]"}, {"y", "[H, N]"}, {"z", "[K]"}}};
  const Case c = with_shapes({{"x", {8}}, {"y", {5, 6}}, {"z", {1, 2}}});
  const Match match = closest_match(schema, outline(c, schema));
  EXPECT_EQ(match.shape_of(parse_pattern("[H, N]")), (Shape{4, 6}));
  EXPECT_FALSE(match.facts.contains("K"));
}

TEST(Naming, FollowsTheOrderOfAxesAndSharesEqualWidths) {
  Case c = with_shapes(
      {{"query", {5, 4, 8}}, {"key", {5, 4, 8}}, {"cos", {5, 1, 8}}, {"sin", {5, 1, 8}}});
  c.attributes.set("layout", "TND");
  EXPECT_EQ(named("apply_rotary_pos_emb", c), "query[T,Nq,D] key[T,Nk,D] cos[T,1,D] sin[T,1,D]");
  c = with_shapes({{"query", {2, 5, 4, 8}}, {"cos", {1, 5, 1, 4}}});
  EXPECT_EQ(named("apply_rotary_pos_emb", c), "query[B,S,Nq,D] cos[1,S,1,Dc]");
}

TEST(Naming, CountsPackedValues) {
  Case c = with_shapes({{"x", {16, 2}}, {"scale", {1, 16}}, {"offset", {1}}});
  c.tensors.at("x").dtype = DType::int32;
  EXPECT_EQ(named("anti_quant", c), "x[M,L/8] scale[1,L] offset[1]");
}

TEST(Naming, TiesARepeatedAxisToItsCounts) {
  Case c = with_shapes({{"grad", {12}}, {"self", {2, 3}}});
  c.attributes.set("repeats", int64_t{2});
  EXPECT_EQ(named("repeat_interleave_backward", c), "grad[R1*R2*sum(repeats)] self[R1,R2]");
  c = with_shapes({{"grad", {3, 6}}, {"self", {3, 3}}, {"repeats", {3}}});
  c.tensors.at("repeats").values = Recipe::constant(2);
  c.attributes.set("dim", int64_t{-1});
  EXPECT_EQ(named("repeat_interleave_backward", c), "grad[M,sum(repeats)] self[M,R] repeats[R]");
}

TEST(Naming, InventsOneNameForEqualExtentsThatTheSchemaLacks) {
  const Case c = with_shapes({{"grad_y", {2, 3, 4}}, {"x", {2, 3, 7, 7}}, {"weight", {6}}});
  EXPECT_EQ(named("swiglu_group_quant_backward", c), "grad_y[T1,T2,H] x[T1,T2,X,X] weight[T1*T2]");
}

}  // namespace
}  // namespace opsieve
