#include "campaign/search/edge_cases.h"

#include <gtest/gtest.h>

#include <set>

#include "adapters/open.h"
#include "campaign/record/tally.h"
#include "tests/support/support.h"

namespace opsieve {
namespace {

constexpr int64_t kOddTile = 1231;
constexpr int64_t kOddThreshold = 77777;

const Scope kScope{.chip = Chip::generic};

int64_t width_of(const Case& c) { return shapes_of(c).at("grad_y").back(); }

// It gives away its tile, but not how often it loops.
std::optional<Plan> plan_by_width(const Case& c) {
  return Plan{.key = width_of(c) > kOddThreshold ? 1U : 0U, .numbers = {kOddTile}};
}

std::vector<Case> edge_cases(const EdgeCases::Planner& planner, int steps) {
  EdgeCases edges(catalog().at("swiglu_group_quant_backward"), kScope, 1, 1 << 22, planner);
  std::vector<Case> cases;
  while (steps-- > 0 && !edges.is_idle()) {
    if (std::optional<Case> c = edges.next()) cases.push_back(std::move(*c));
  }
  return cases;
}

TEST(EdgeCases, LieOnBothSidesOfANewKeyAndOfALoopCount) {
  std::set<int64_t> widths;
  for (const Case& c : edge_cases(plan_by_width, 300)) widths.insert(width_of(c));
  for (const int64_t edge : {kOddTile, 2 * kOddTile, kOddThreshold, 256 * kOddTile}) {
    EXPECT_TRUE(widths.contains(edge) && widths.contains(edge + 1)) << edge;
  }
  // No other large width is paid for. A small one may belong to an edge of another size.
  for (const int64_t width : widths) {
    if (width <= 1 << 16) continue;
    EXPECT_TRUE(width % kOddTile <= 1 || width == kOddThreshold || width == kOddThreshold + 1)
        << width;
  }
}

TEST(EdgeCases, AreNoneIfThePlanNeverChanges) {
  int64_t plans = 0;
  const auto constant = [&](const Case&) {
    ++plans;
    return std::optional(Plan{.numbers = {1}});
  };
  EXPECT_TRUE(edge_cases(constant, INT32_MAX).empty());
  EXPECT_GT(plans, 100);
}

TEST(EdgeCases, CountForTheirClassUnlessTheyPassVaguely) {
  const Schema& schema = catalog().at("swiglu_group_quant_backward").schema();
  const Case edge = edge_cases(plan_by_width, 300).front();
  const auto is_counted = [&](Verdict::Result result, bool is_vague) {
    Verdict verdict{.result = result, .outputs = {"grad_x"}};
    verdict.sharpness.has_vague_output = is_vague;
    Tally tally;
    tally.cover_edge(edge, schema, verdict);
    return !tally.coverage.empty();
  };
  EXPECT_TRUE(is_counted(Verdict::Result::passed, false));
  EXPECT_FALSE(is_counted(Verdict::Result::passed, true));
  EXPECT_TRUE(is_counted(Verdict::Result::failed, true));
}

TEST(EdgeCases, ComeFromTheWorkspaceOfAnAclnnDevice) {
  const Subject& subject = catalog().at("repeat_interleave_backward");
  const std::unique_ptr<Device> device = open_device("sim");
  ASSERT_TRUE(device->info().can_plan);
  EdgeCases edges(subject, kScope, 1, 1 << 16,
                  [&](const Case& c) { return plan_of(c, subject, kScope, *device); });
  std::optional<Case> edge;
  for (int step = 0; step < 100 && !edge; ++step) edge = edges.next();
  ASSERT_TRUE(edge);
  // Planning has left the runtime fit for a real call.
  EXPECT_EQ(device->run(make_call(subject.op, *edge)).status, Outcome::Status::answered);
}

}  // namespace
}  // namespace opsieve
