#include "campaign/search/large_case_limiter.h"

#include <gtest/gtest.h>

#include "campaign/search/aimed_cases.h"
#include "properties/generate/generate.h"
#include "tests/support/support.h"

namespace opsieve {
namespace {

TEST(LargeCaseLimiter, KeepsSlowSizesToTheirShareButNeverStarves) {
  LargeCaseLimiter limiter(10);
  EXPECT_TRUE(limiter.admits({"medium", 10000}));
  limiter.record_answer({"medium", 10000}, 0.1);
  EXPECT_FALSE(limiter.admits({"huge", 4000000}));
  EXPECT_TRUE(limiter.admits({"tiny", 10}));
  EXPECT_FALSE(limiter.admits({"tall", 200000}));
  limiter.record_other(5);
  EXPECT_TRUE(limiter.admits({"tall", 200000}));
  int passed_over = 0;
  while (!limiter.admits({"huge", 4000000})) ++passed_over;
  EXPECT_EQ(passed_over, 100);
}

// A default run of RoPE, with a clock that only counts what `seconds_of` says.
struct SimulatedRun {
  double longest_drawn = 0;
  double longest_aimed = 0;
  int64_t large_cases = 0;
  std::vector<std::string> not_reached;

  explicit SimulatedRun(const std::function<double(const CaseSize&)>& seconds_of) {
    const Subject& rope = catalog().at("apply_rotary_pos_emb");
    LargeCaseLimiter limiter(10);
    Tally tally;
    const auto judge = [&](const Case& c, double& longest) {
      const double seconds = seconds_of(CaseSize::of(c));
      limiter.record_answer(CaseSize::of(c), seconds);
      tally.cover(c, rope.schema(), {.outputs = {"query"}});
      longest = std::max(longest, seconds);
      return seconds;
    };
    double clock = 0;
    for (int64_t number = 0; clock < 10; ++number) {
      const Case c = *nth_case(rope, {.breaks_cases = false}, 0, number);
      if (!limiter.admits(CaseSize::of(c))) continue;
      clock += judge(c, longest_drawn);
      large_cases += CaseSize::of(c).elements > 1 << 18 ? 1 : 0;
    }
    const AimedCases aimed(rope, {}, 0, Shard());
    for (int64_t at = 0; const auto* next = aimed.next(tally, limiter, at); ++at)
      judge(*AimedCases::case_at(rope, {}, 0, next->number), longest_aimed);
    not_reached = aimed.size_classes();
    std::erase_if(not_reached, [&](const auto& each) { return tally.tested("size", each) > 0; });
  }
};

TEST(LargeCaseLimiter, PassesOverLongLoopsButNotOverOtherLargeCases) {
  const SimulatedRun run([](const CaseSize& size) {
    double turns = 1;
    for (const auto& [name, extent] : size.extents)
      turns *= is_one_of<std::string_view>(name, {"B", "S", "T"}) ? extent : 1;
    return 2e-3 + 2e-4 * turns + 1e-8 * static_cast<double>(size.elements);
  });
  EXPECT_LT(run.longest_drawn, 1);
  EXPECT_LT(run.longest_aimed, 20);
  EXPECT_GT(run.large_cases, 3);
  EXPECT_FALSE(contains(run.not_reached, "huge"));
}

TEST(LargeCaseLimiter, LetsAKernelThatIsAlwaysSlowReachEverySize) {
  for (const auto& [for_a_call, for_an_element] :
       {std::pair(0.01, 1e-5), std::pair(0.2, 1e-9), std::pair(3.0, 1e-7)}) {
    const SimulatedRun run([a = for_a_call, b = for_an_element](const CaseSize& size) {
      return a + b * static_cast<double>(size.elements);
    });
    EXPECT_EQ(run.not_reached, std::vector<std::string>()) << for_a_call;
  }
}

}  // namespace
}  // namespace opsieve
