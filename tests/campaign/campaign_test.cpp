#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "campaign/search/search.h"
#include "campaign/triage/grouping.h"
#include "core/util/lists.h"
#include "reports/terminal_text.h"
#include "tests/support/support.h"

namespace opsieve {
namespace {

constexpr std::string_view kSwiglu = "swiglu_group_quant_backward";
constexpr std::string_view kRope = "apply_rotary_pos_emb";

const Chip kChip = parse_chip("950");

using Trigger = std::function<bool(const Call&)>;
using Texts = std::multiset<std::string>;

// Spoils the last element of the first output.
Sabotaged::Change wrong_when(const Trigger& is_triggered) {
  return [=](const Call& call, Outcome& outcome) {
    if (outcome.outputs.empty() || !is_triggered(call)) return;
    const auto& [name, output] = *outcome.outputs.begin();
    const int64_t last = output.count() - 1;
    alter(outcome, name,
          [&](int64_t i, double value) { return i == last ? value * 2 + 7 : value; });
  };
}

std::deque<Finding> findings_of(std::string_view op, const Sabotaged::Change& change) {
  Sabotaged device(change, "sim");
  Triage triage({.seconds_per_finding = 600});
  RunSummary summary;
  const SearchPlan plan{.subjects = {&catalog().at(op)},
                        .scopes = {{.chip = kChip, .max_bytes = 2 << 20}},
                        .cases = 250};
  search(plan, {Judge(catalog(), device, {Target::of(kChip)})}, triage, summary);
  // ctest shows these if the test fails.
  for (const Finding& finding : triage.findings()) std::cerr << describe(finding, catalog());
  return triage.findings();
}

// Each finding's conditions, as they are printed.
Texts explanations_of(std::string_view op, const Trigger& is_triggered) {
  Texts texts;
  for (const Finding& finding : findings_of(op, wrong_when(is_triggered))) {
    Texts parts;
    for (const Condition& condition : finding.conditions) parts.insert(condition.describe());
    texts.insert(join(parts, "; "));
  }
  return texts;
}

int64_t width(const Call& call) { return call.input("grad_y").size(-1); }
DType dtype(const Call& call) { return call.inputs.begin()->second.dtype; }
int64_t heads(const Call& call, std::string_view tensor) {
  return call.input(tensor).shape[call.attribute<std::string>("layout").find('N')];
}

TEST(Explain, ThresholdsAndResidues) {
  const auto of_width = [](bool (*is_triggered)(int64_t)) {
    return explanations_of(kSwiglu, [=](const Call& call) { return is_triggered(width(call)); });
  };
  EXPECT_EQ(of_width([](int64_t h) { return h > 2048; }), Texts{"H > 2048"});
  EXPECT_EQ(of_width([](int64_t h) { return h % 16 != 0; }), Texts{"H % 16 != 0"});
  EXPECT_EQ(of_width([](int64_t h) { return h > 96 && h % 96 != 0; }),
            Texts{"H % 96 != 0; H > 96"});
  EXPECT_EQ(of_width([](int64_t h) { return h % 8 == 7; }), Texts{"H % 8 == 7"});
  EXPECT_EQ(of_width([](int64_t h) { return h > 128 && h <= 256; }), Texts{"H <= 256; H > 128"});
  EXPECT_EQ(of_width([](int64_t h) { return (h & (h - 1)) != 0; }),
            Texts{"H is not a power of two"});
}

TEST(Explain, ProductsSumsBytesAndRelations) {
  EXPECT_EQ(explanations_of(kSwiglu,
                            [](const Call& call) { return call.input("grad_y").count() > 1000; }),
            Texts{"T*H > 1000"});
  EXPECT_EQ(explanations_of(
                kSwiglu, [](const Call& call) { return width(call) * size_of(dtype(call)) > 512; }),
            Texts{"H*itemsize > 512"});
  EXPECT_EQ(
      explanations_of(
          kSwiglu, [](const Call& call) { return width(call) * size_of(dtype(call)) % 32 != 0; }),
      Texts{"H*itemsize % 32 != 0"});
  EXPECT_EQ(
      explanations_of(
          kRope, [](const Call& call) { return heads(call, "query") + heads(call, "key") > 76; }),
      Texts{"Nq+Nk > 76"});
  EXPECT_EQ(explanations_of(
                kRope, [](const Call& call) { return heads(call, "query") != heads(call, "key"); }),
            Texts{"Nq != Nk"});
}

TEST(Explain, RowsPastTheGroups) {
  const auto has_dead_rows = [](const Call& call) {
    const Tensor* groups = call.optional_input("group_index");
    if (groups == nullptr) return false;
    const std::vector<double> counts = groups->values();
    return std::accumulate(counts.begin(), counts.end(), 0.0) <
           element_count(leading(call.input("x").shape));
  };
  EXPECT_EQ(explanations_of(kSwiglu, has_dead_rows),
            Texts{"T > sum(group_index); group_index is given"});
}

TEST(Explain, WhereTheDamageLies) {
  const auto drop_tails = [](const Call& call, Outcome& outcome) {
    if (outcome.outputs.empty()) return;
    const int64_t row = 2 * width(call);
    alter(outcome, "grad_x",
          [&](int64_t i, double value) { return i % row >= row / 32 * 32 ? 0 : value; });
  };
  const std::deque<Finding> findings = findings_of(kSwiglu, drop_tails);
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(findings[0].input_elements(), 3);
  EXPECT_EQ(
      findings[0].failure.extent,
      "the last 10 columns of every row; every wrong value 0 (in a larger grad_x, of [4, 74])");
}

TEST(Shrink, LeavesOnlyTheValuesThatMatterInALongRow) {
  const auto reads_column_900 = [](const Call& call) {
    return width(call) > 900 && call.input("grad_y").count() > 0 &&
           call.input("grad_y").at(900) != 0;
  };
  const std::deque<Finding> findings = findings_of(kSwiglu, wrong_when(reads_column_900));
  ASSERT_FALSE(findings.empty());
  const std::vector<double> values =
      findings[0].minimal.tensors.at("grad_y").values.literal.values();
  EXPECT_EQ(values.size(), 901);
  EXPECT_LE(values.size() - std::count(values.begin(), values.end(), 0.0), 3);
}

TEST(Group, BugsThatBothHoldOfTheSmallestCaseAreToldApart) {
  const auto either = [](const Call& call) {
    return width(call) % 16 != 0 || dtype(call) == DType::bf16;
  };
  EXPECT_EQ(explanations_of(kSwiglu, either), (Texts{"H % 16 != 0", "dtype is bf16"}));
}

TEST(Group, AMildConditionHidesNoRarerBug) {
  // The first bug needs something that no feature names: a weight with at most one axis.
  const auto either = [](const Call& call) {
    const Tensor* weight = call.optional_input("weight");
    return weight != nullptr && (width(call) > 200 || (width(call) > 1 && weight->rank() <= 1));
  };
  EXPECT_EQ(explanations_of(kSwiglu, either),
            (Texts{"H > 1; weight is given", "H > 200; weight is given"}));
}

TEST(Group, OneLimitThatMovesWithTheOptionsIsOneFinding) {
  const auto overflows = [](const Call& call) {
    return width(call) > (call.optional_input("weight") != nullptr ? 300 : 700);
  };
  const std::deque<Finding> findings = findings_of(kSwiglu, wrong_when(overflows));
  ASSERT_EQ(findings.size(), 1);
  Texts limits;
  for (const Conditions* conditions : findings[0].causes())
    limits.insert(conditions->back().text());
  EXPECT_EQ(limits, (Texts{"H>=301", "H>=701"}));
  EXPECT_EQ(findings[0].other_cases.size(), 1);
}

TEST(Group, LimitsThatAreFarApartAreTwoFindings) {
  const auto either = [](const Call& call) {
    return width(call) > (dtype(call) == DType::f32 ? 100 : 3000);
  };
  EXPECT_EQ(explanations_of(kSwiglu, either), (Texts{"H > 100; dtype is f32", "H > 3000"}));
}

TEST(Group, ABugInAnotherPlaceIsAnotherFinding) {
  const auto spoil_two_places = [](const Call& call, Outcome& outcome) {
    if (outcome.outputs.empty() || width(call) % 16 == 0) return;
    const int64_t row = 2 * width(call);
    const bool spoils_first = dtype(call) == DType::bf16 && row > 8;
    alter(outcome, "grad_x", [&](int64_t i, double value) {
      return i % row == row - 1 || (spoils_first && i % row == 0) ? value * 2 + 7 : value;
    });
  };
  const std::deque<Finding> findings = findings_of(kSwiglu, spoil_two_places);
  ASSERT_EQ(findings.size(), 2);
  EXPECT_TRUE(contains(findings[1].conditions, Condition::parse("dtype=bf16")));
}

TEST(Group, FailuresOfTwinTensorsKeepTheirOwnFindings) {
  const auto ignore_strides = [](const Call& call, Outcome& outcome) {
    for (const char* name : {"query", "key"}) {
      if (!call.input(name).is_dense())
        alter(outcome, name, [](int64_t, double value) { return value + 100; });
    }
  };
  const std::deque<Finding> findings = findings_of(kRope, ignore_strides);
  ASSERT_EQ(findings.size(), 2);
  EXPECT_NE(findings[0].failure.part, findings[1].failure.part);
  EXPECT_TRUE(look_alike(findings[0], findings[1]));
}

TEST(Group, ASlightBugHidesNoGrossOne) {
  const auto truncate_and_spoil = [](const Call& call, Outcome& outcome) {
    if (dtype(call) != DType::bf16) return;
    alter(outcome, "grad_x", [](int64_t, double value) {
      return std::isfinite(value) ? value * (1 - 0x1p-8) : value;
    });
    wrong_when([](const Call& each) { return width(each) > 100; })(call, outcome);
  };
  const std::deque<Finding> findings = findings_of(kSwiglu, truncate_and_spoil);
  ASSERT_EQ(findings.size(), 2);
  EXPECT_NE(findings[0].failure.is_slight(), findings[1].failure.is_slight());
}

TEST(Grouping, ABrokenRuleOfTheChipHasOneFindingForEachLine) {
  const auto with_second_place = [](const std::string& place) {
    return findings_of(kSwiglu, [&](const Call& call, Outcome& outcome) {
      const bool is_wide = width(call) > 2048;
      if (outcome.outputs.empty() || (!is_wide && width(call) % 8 != 7)) return;
      outcome = {.status = Outcome::Status::crashed,
                 .violation = {"pipe-race", is_wide ? "kernel.cpp:7" : place}};
    });
  };
  EXPECT_EQ(with_second_place("kernel.cpp:7").size(), 1);
  EXPECT_EQ(with_second_place("kernel.cpp:9").size(), 2);
}

}  // namespace
}  // namespace opsieve
