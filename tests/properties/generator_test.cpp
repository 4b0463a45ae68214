#include <gtest/gtest.h>

#include <set>

#include "core/case_file/case_file.h"
#include "core/features.h"
#include "core/util/error.h"
#include "properties/generate/generate.h"
#include "properties/generate/where.h"
#include "tests/support/support.h"

namespace opsieve {
namespace {

Scope scope_where(const std::vector<std::string>& conditions) {
  Scope scope{.breaks_cases = false, .max_bytes = 1 << 24};
  for (const std::string& text : conditions) scope.where.push_back(Condition::parse(text));
  return scope;
}

// Each entry is conditions that one of the operator's first cases must meet together.
void expect_reach(std::string_view op, std::vector<std::vector<std::string>> wanted) {
  const Subject& subject = catalog().at(op);
  for (int64_t index = 0; index < 20000 && !wanted.empty(); ++index) {
    const Features features = features_of(*nth_case(subject, {}, 0, index), subject.schema());
    std::erase_if(wanted, [&](const std::vector<std::string>& conditions) {
      return std::all_of(conditions.begin(), conditions.end(), [&](const std::string& text) {
        return satisfies(features, Condition::parse(text));
      });
    });
  }
  EXPECT_TRUE(wanted.empty()) << op << " never met " << testing::PrintToString(wanted);
}

TEST(Generator, ReachesEveryPartOfEachOperator) {
  expect_reach("repeat_interleave_backward", {{"repeats=int", "dim=none", "dtype=bf16"},
                                              {"repeats=tensor", "min(repeats)=0", "dim<0"},
                                              {"rank=8", "dtype=f16"},
                                              {"max(repeats)>4096"},
                                              {"grad.layout=broadcast"}});
  expect_reach("swiglu_group_quant_backward",
               {{"weight=given", "group_index=given", "clamp_limit!=none", "dtype=f16"},
                {"weight=none", "H=4096"},
                {"H>2048", "H%16!=0"},
                {"T=0"}});
  expect_reach("apply_rotary_pos_emb", {{"layout=SBND", "rotary_mode=quarter", "Dc>0"},
                                        {"layout=BNSD", "rotary_mode=interleave", "B>1"},
                                        {"layout=TND", "Nq>1", "Nk=1", "query.layout=sliced"}});
  expect_reach("mhc_pre", {{"gamma=none", "out_flag=0", "rank=4"}, {"T>512"}, {"n=8", "D>1024"}});
  expect_reach("anti_quant", {{"dtype=int32", "offset=given", "dst_dtype=bf16"},
                              {"dtype=hifloat8"},
                              {"dtype=e5m2"},
                              {"dtype=e4m3fn", "x.layout=permuted"},
                              {"L>65536"}});
}

// How many of an operator's first cases for the A2 are wanted.
template <class Wanted>
int64_t count_cases(std::string_view op, Wanted is_wanted, uint64_t seed = 0) {
  int64_t count = 0;
  for (int64_t index = 0; index < 10000; ++index) {
    const Case c =
        *nth_case(catalog().at(op), {.chip = Chip::a2, .breaks_cases = false}, seed, index);
    count += is_wanted(c, shapes_of(c)) ? 1 : 0;
  }
  return count;
}

TEST(Generator, MeetsWholeMultiplesOfTilesThatItDoesNotKnow) {
  // 191 KiB over 12, 20 and 28 bytes, rounded down to 64 elements.
  for (const int64_t tile : {16256, 9728, 6976}) {
    const auto has_whole_tiles = [&](const Case& c, const Named<Shape>&) {
      return c.dims.at("L") > tile && c.dims.at("L") % tile == 0;
    };
    EXPECT_GT(count_cases("anti_quant", has_whole_tiles), 0) << tile;
  }
}

TEST(Generator, TakesTheWidestRowThatFitsForATile) {
  // 2,791 elements, rounded down to blocks.
  const auto has_whole_tiles = [](const Case& c, const Named<Shape>&) {
    return c.dims.at("H") > 2784 && c.dims.at("H") % 2784 == 0;
  };
  EXPECT_GT(count_cases("swiglu_group_quant_backward", has_whole_tiles), 2);
}

TEST(Generator, GivesEachCoreSeveralRowsThatAreWiderThanATile) {
  const auto is_crowded = [](const Case& c, const Named<Shape>& shapes) {
    const Shape& x = shapes.at("x");
    return c.dims.at("L") > 16384 && element_count(x) > 48 * x.back();
  };
  // One seed gives anything from 2 to 13.
  int64_t count = 0;
  for (uint64_t seed = 0; seed < 5; ++seed) count += count_cases("anti_quant", is_crowded, seed);
  EXPECT_GE(count, 30);
}

TEST(Generator, MakesStridesOfSeveralAxesMeetANarrowField) {
  const auto has_it = [](const Case& c, const Named<Shape>& shapes) {
    const Shape& query = shapes.at("query");
    const int64_t bytes = element_count(query) * size_of(c.tensors.at("query").dtype);
    return query.front() > 1 && bytes / query.front() == 65536 && query.back() < 1024;
  };
  EXPECT_GE(count_cases("apply_rotary_pos_emb", has_it), 3);
}

TEST(Generator, MakesListsOfTensOfThousands) {
  expect_reach("swiglu_group_quant_backward", {{"G>65536"}, {"G>20000", "G<65536"}});
  expect_reach("repeat_interleave_backward", {{"repeats=tensor", "R>65536", "min(repeats)=0"}});
}

TEST(Generator, GivesLongRowsMaximaThatDiffer) {
  RandomDraw draw(0, "", "", 0);
  int64_t differing = 0;
  for (int round = 0; round < 100; ++round) {
    const auto profile = round % 2 == 0 ? ValueProfile::ordinary : ValueProfile::exact;
    const Recipe recipe = draw_values(draw, profile, DType::bf16, {.terms = 8192}, 2);
    const Tensor rows = fill(recipe, DType::bf16, {4, 8192});
    std::set<double> maxima;
    for (int64_t row = 0; row < 4; ++row)
      maxima.insert(std::ranges::max(rows.select(0, row).values()));
    differing += *maxima.rbegin() > 1.3 * std::abs(*maxima.begin()) ? 1 : 0;
  }
  EXPECT_GT(differing, 20);
}

TEST(Generator, GivesAGoldenFewerSmallCasesSinceEachCallIsDear) {
  const auto large_cases = [](bool is_traced) {
    int64_t count = 0;
    for (uint64_t number = 0; number < 2000; ++number) {
      ScheduledDraw draw(0, "", "", number);
      const SizePlan plan = draw_size_plan(draw, Chip::generic, kDefaultMaxBytes, {}, is_traced);
      count += plan.stratum->cost >= 1 << 19 ? 1 : 0;
    }
    return count;
  };
  EXPECT_GT(large_cases(true), 3 * large_cases(false));
}

TEST(Generator, MostCasesAreDocumentedAndAboutATenthInvalid) {
  for (const Subject& subject : catalog()) {
    for (const Chip chip : {Chip::generic, Chip::ascend950}) {
      std::multiset<Validity> standings;
      for (int64_t index = 0; index < 1000; ++index) {
        const Case c = *nth_case(subject, {.chip = chip, .max_bytes = 1 << 22}, 0, index);
        standings.insert(rule_on(subject.op, materialise(c, subject.schema()), chip).validity);
      }
      EXPECT_NEAR(standings.count(Validity::meaningless), 100, 45) << subject.name();
      EXPECT_GT(standings.count(Validity::documented), chip == Chip::generic ? 250 : 600)
          << subject.name();
    }
  }
}

TEST(Generator, ACaseIsAPureFunctionOfItsNumber) {
  const auto text = [](uint64_t seed, int64_t index) {
    return case_json(*nth_case(catalog().at("mhc_pre"), {}, seed, index)).text();
  };
  const std::string first = text(3, 41);
  EXPECT_NE(text(4, 41), first);
  EXPECT_NE(text(3, 42), first);
  EXPECT_EQ(text(3, 41), first);
}

TEST(Generator, TheFewLargeCasesMeetEveryPairOfChoices) {
  const Subject& subject = catalog().at("apply_rotary_pos_emb");
  std::set<std::string> pairs;
  for (int64_t index = 0; index < 3000; ++index) {
    const Case c = *nth_case(subject, {}, 0, index);
    if (size_class_of(shapes_of(c)) != "tall") continue;
    const Features choices = choices_of(c, subject.schema());
    pairs.insert(format_value(choices.at("dtype")) + format_value(choices.at("layout")));
  }
  EXPECT_EQ(pairs.size(), 3 * 4);
}

TEST(Generator, PassesTwoToTheThirtyOneOnlyWhenAllowedTo) {
  const auto most_elements = [](int64_t max_bytes) {
    int64_t most = 0;
    for (int64_t index = 0; index < 20000; ++index) {
      const Scope scope{.where = {Condition::parse("dtype=int8")}, .max_bytes = max_bytes};
      const Case c = *nth_case(catalog().at("anti_quant"), scope, 0, index);
      most = std::max(most, element_count(shapes_of(c, max_bytes).at("x")));
    }
    return most;
  };
  EXPECT_LT(most_elements(kDefaultMaxBytes), int64_t{1} << 28);
  EXPECT_GT(most_elements(int64_t{16} << 30), int64_t{1} << 31);
}

TEST(Generator, BatchesShareWhatADeviceCompilesFor) {
  const Subject& subject = catalog().at("apply_rotary_pos_emb");
  std::set<std::string> kernels;
  std::set<std::string> layouts;
  for (int64_t index = 0; index < 1500; ++index) {
    const Features features =
        features_of(*nth_case(subject, {.batched_by = {"dtype", "D"}}, 0, index), subject.schema());
    kernels.insert(format_value(features.at("dtype")) + format_value(features.at("D")));
    layouts.insert(format_value(features.at("layout")));
  }
  EXPECT_EQ(kernels.size(), 3);
  EXPECT_GE(layouts.size(), 4);
}

TEST(Generator, NoBytesGiveASmallValidCase) {
  for (const Subject& subject : catalog()) {
    const Call call = make_call(subject.op, case_from_bytes(subject, {}, {}).value());
    EXPECT_FALSE(subject.op.flaw(call)) << subject.name();
    EXPECT_LT(call.input_elements(), 100) << subject.name();
  }
}

// Counts its choices, to tell steering from drawing again and again.
struct CountingDraw final : Draw {
  uint64_t below(uint64_t limit) override {
    ++choices;
    return source.below(limit);
  }

  RandomDraw source{0, "", "", 0};
  int64_t choices = 0;
};

TEST(Where, SteersTheDrawInsteadOfFiltering) {
  const Named<std::vector<std::string>> subsets = {
      {"apply_rotary_pos_emb", {"D=128", "layout=TND", "T<=512", "layout=dense", "dtype=bf16"}},
      {"swiglu_group_quant_backward", {"H=777", "weight=none", "clamp_limit=2.5"}},
      {"mhc_pre", {"n=4", "D%128=0", "D>=1024", "gamma=given", "out_flag=0"}},
      {"anti_quant", {"dtype=int32", "L=4000", "offset=none"}},
      {"repeat_interleave_backward", {"repeats=int", "dim=0", "dtype=f32", "R=77"}}};
  for (const auto& [op, conditions] : subsets) {
    const Subject& subject = catalog().at(op);
    const Scope scope = scope_for(subject, scope_where(conditions));
    CountingDraw steered;
    CountingDraw free;
    for (int round = 0; round < 200; ++round) {
      const Case c = draw_case(subject, scope, steered).value();
      for (const Condition& condition : scope.where) {
        ASSERT_TRUE(satisfies(features_of(c, subject.schema()), condition)) << condition.text();
      }
      ASSERT_FALSE(subject.op.flaw(materialise(c, subject.schema()))) << case_json(c).text();
      draw_case(subject, scope_where({}), free);
    }
    EXPECT_LT(steered.choices, 2 * free.choices) << op;
  }
}

TEST(Layouts, EveryOrderOfTheAxesIsDrawn) {
  RandomDraw draw(0, "", "", 0);
  std::set<Shape> orders;
  for (int round = 0; round < 1000; ++round)
    orders.insert(draw_layout(draw, "permuted", {2, 3, 4, 5}).order);
  EXPECT_EQ(orders.size(), 23);
}

TEST(Where, AnImpossibleConditionSaysWhy) {
  const auto error_for = [](const std::vector<std::string>& conditions) -> std::string {
    try {
      scope_for(catalog().at("apply_rotary_pos_emb"), scope_where(conditions));
    } catch (const InputError& error) {
      return error.what();
    }
    return "";
  };
  EXPECT_NE(error_for({"dtype=f16", "D>64", "D<32"}).find("emb: D>=65 and D<=31"),
            std::string::npos);
  EXPECT_NE(error_for({"rotary_mode=quarter", "Dc=6"}).find("does not divide"), std::string::npos);
}

}  // namespace
}  // namespace opsieve
