// The shrinker and the explanation, on failures that are plain functions of a case.

#include <gmock/gmock.h>

#include <cmath>
#include <set>

#include "campaign/explain/explain.h"
#include "campaign/shrink/shrink.h"
#include "properties/edit/edits.h"
#include "properties/edit/undo_condition.h"
#include "properties/edit/vary_feature.h"
#include "tests/support/support.h"

namespace opsieve {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAre;
using Predicate = std::function<bool(const Case&)>;

const Budget kUnlimited(HUGE_VAL);

const Schema& quant() { return catalog().at("anti_quant").schema(); }

Case large_case() {
  return case_of("anti_quant", R"(
    "dims": {"M1": 7, "M2": 30, "L": 333},
    "attributes": {"dst_dtype": "bf16"},
    "tensors": {
      "x": {"dtype": "int8", "shape": ["M1", "M2", "L"], "values": {"recipe": "bits", "seed": 1},
            "layout": {"order": [1, 0, 2], "offset": 8}},
      "scale": {"dtype": "f32", "shape": ["L"], "values": {"recipe": "normal", "seed": 2}},
      "offset": {"dtype": "f32", "shape": ["L"], "values": {"recipe": "normal", "seed": 3}}})");
}

Shape shape_of_x(const Case& c) { return shapes_of(c).at("x"); }
int64_t row_length(const Case& c) { return shape_of_x(c).back(); }
int64_t row_count(const Case& c) { return element_count(leading(shape_of_x(c))); }
std::vector<double> values_in(const Case& c, const std::string& tensor) {
  return values_of(c.tensors.at(tensor), shapes_of(c).at(tensor)).values();
}

Case shrunk(const Predicate& fails) { return shrink(large_case(), {quant(), fails, kUnlimited}); }

std::vector<std::string> conditions_of(const Predicate& fails) {
  const auto status = [&](const Case& c) {
    return fails(c) ? ProbeStatus::fails : ProbeStatus::passes;
  };
  std::vector<std::string> texts;
  for (const Condition& each :
       explain(shrunk(fails), quant(), status, false, kUnlimited).conditions)
    texts.push_back(each.describe());
  return texts;
}

TEST(Shrinker, RemovesAllThatTheFailureDoesNotNeed) {
  const Case minimal = shrunk([](const Case&) { return true; });
  EXPECT_THAT(minimal.tensors.names(), ElementsAre("x", "scale"));
  EXPECT_TRUE(minimal.attributes.empty());
  EXPECT_EQ(minimal.tensors.at("x").layout, Layout());
  EXPECT_THAT(values_in(minimal, "x"), ElementsAre(0));
  EXPECT_THAT(values_in(minimal, "scale"), ElementsAre(0));
}

TEST(Shrinker, FindsAThresholdAndAResidueTogether) {
  const auto fails = [](const Case& c) { return row_length(c) > 100 && row_length(c) % 16 == 13; };
  EXPECT_THAT(shape_of_x(shrunk(fails)), ElementsAre(1, 109));
}

TEST(Shrinker, GivesAProductToOneSize) {
  const Case minimal = shrunk([](const Case& c) { return element_count(shape_of_x(c)) > 1000; });
  EXPECT_EQ(element_count(shape_of_x(minimal)), 1001);
  EXPECT_EQ(sort_key(minimal, quant()).sizes_above_one, 1);
}

TEST(Shrinker, KeepsTheOneValueThatMatters) {
  const Case minimal = shrunk([](const Case& c) {
    return std::ranges::any_of(values_in(c, "scale"), [](double value) { return value < -1.5; });
  });
  EXPECT_THAT(values_in(minimal, "scale"), ElementsAre(-2));
}

TEST(Shrinker, CountsTheCallsAndSuccessesOfEachPass) {
  PassCounts seen;
  const auto fails = [&](const Case& c) {
    ++seen.calls;
    return row_length(c) > 100;
  };
  Named<PassCounts> counts;
  shrink(large_case(), {quant(), fails, kUnlimited, false, &counts, true});
  ASSERT_EQ(counts.size(), shrink_passes().size());
  int64_t calls = 0;
  for (const auto& [pass, each] : counts) calls += each.calls;
  EXPECT_EQ(calls, seen.calls);
  EXPECT_EQ(counts.at("grow_from_small").successes, 1);
  EXPECT_EQ(counts.at("reset_attributes").successes, 1);
}

TEST(Shrinker, ComesCloseToTheLimitOfAHangWithOneWait) {
  int waits = 0;
  const auto hangs_once = [&](const Case& c) { return row_length(c) > 100 && waits++ == 0; };
  const Case smaller =
      shrink(large_case(), {quant(), hangs_once, kUnlimited, false, nullptr, true});
  EXPECT_GT(row_length(smaller), 100);
  EXPECT_LT(row_length(smaller), 116);
}

TEST(Shrinker, MakesNoCallWithoutTime) {
  const auto fails = [](const Case&) {
    ADD_FAILURE() << "it was called";
    return true;
  };
  EXPECT_EQ(shape_of_x(shrink(large_case(), {quant(), fails, Budget(0)})), (Shape{7, 30, 333}));
}

TEST(Explanation, NamesOnlyWhatTheFailureNeeds) {
  EXPECT_THAT(conditions_of([](const Case&) { return true; }), ElementsAre());
  EXPECT_THAT(
      conditions_of([](const Case& c) { return row_length(c) % 8 != 0 && row_count(c) > 48; }),
      UnorderedElementsAre("L % 8 != 0", "M > 48"));
  EXPECT_THAT(conditions_of([](const Case& c) {
                return c.tensors.contains("offset") && c.tensors.at("x").layout.offset > 0;
              }),
              UnorderedElementsAre("offset is given", "x has a storage offset"));
}

TEST(Edits, ASmallerSizeKeepsTheValuesThatRemain) {
  const std::vector<double> all = values_in(large_case(), "scale");
  EXPECT_THAT(values_in(with_size(large_case(), "L", 2), "scale"), ElementsAre(all[0], all[1]));
  EXPECT_THAT(shape_of_x(with_size(large_case(), "M", 5)), ElementsAre(1, 5, 333));
}

TEST(Edits, ASecondSizeMayFollowOneThatLeavesNoShapes) {
  const Case c = case_of("swiglu_group_quant_backward", R"(
    "dims": {"T": 4, "P": 8, "G": 2},
    "tensors": {
      "grad_y": {"dtype": "f32", "shape": ["T", "P/2"], "values": {"recipe": "bits", "seed": 1}},
      "x": {"dtype": "f32", "shape": ["T", "P"], "values": {"recipe": "bits", "seed": 2}},
      "group_index": {"dtype": "int64", "shape": ["G"], "values": [1, 3]}})");
  const Case odd = with_size(c, "P", 7);
  EXPECT_FALSE(shapes_if_valid(with_size(odd, Feature::count(Statistic::sum, "group_index"), 9)));
  EXPECT_EQ(shapes_of(with_size(with_size(odd, "G", 3), "P", 6)).at("group_index"), Shape{3});
}

TEST(Edits, RemovingARangeKeepsTheValuesAroundIt) {
  Case c = with_size(large_case(), "L", 4);
  c.tensors.at("scale").values = Recipe::of(Tensor::of(DType::f32, {4}, {1, 2, 3, 4}));
  const Case cut = without_range(c, "L", 1, 2);
  EXPECT_THAT(values_in(cut, "scale"), ElementsAre(1, 4));
  EXPECT_THAT(shape_of_x(cut), ElementsAre(7, 30, 2));
}

TEST(Edits, UndoingAConditionTakesTheNearestCaseFirst) {
  const auto nearest = [](std::string_view condition) {
    return undoings(large_case(), quant(), Condition::parse(condition)).at(0);
  };
  EXPECT_EQ(row_length(nearest("L>200")), 200);
  EXPECT_EQ(row_length(nearest("L%16!=0")), 336);
  EXPECT_FALSE(nearest("offset=given").tensors.contains("offset"));
  EXPECT_EQ(nearest("x.offset>=1").tensors.at("x").layout.offset, 0);
}

TEST(OrdinaryValues, ReachEveryIndexBelowAPowerOfTwo) {
  for (const DType dtype : {DType::int32, DType::int64}) {
    Case c{.tensors = {{"x", {.dtype = dtype, .shape = {"200"}}}}};
    c.tensors.at("x").domain.below = Expression("16");
    c = with_ordinary_values(c, {"x"}, 0);
    const std::vector<double> indices = stored_values(c, c.tensors.at("x"), {200}).values();
    EXPECT_EQ(std::set(indices.begin(), indices.end()).size(), 16) << name_of(dtype);
  }
}

}  // namespace
}  // namespace opsieve
