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

const Subject& rope() { return catalog().at("apply_rotary_pos_emb"); }

// Of a golden that loops over the batches and the positions in Python.
double seconds_of_a_loop(const CaseSize& size) {
  double turns = 1;
  for (const auto& [name, extent] : size.extents)
    turns *= is_one_of<std::string_view>(name, {"B", "S", "T"}) ? extent : 1;
  return 2e-3 + 2e-4 * turns + 1e-8 * static_cast<double>(size.elements);
}

struct SimulatedSearch {
  LargeCaseLimiter limiter{10};
  double longest = 0;
  int64_t large_cases = 0;

  SimulatedSearch() {
    double seconds = 0;
    for (int64_t number = 0; seconds < 10; ++number) {
      const CaseSize size = CaseSize::of(*nth_case(rope(), {.breaks_cases = false}, 0, number));
      if (!limiter.admits(size)) continue;
      limiter.record_answer(size, seconds_of_a_loop(size));
      seconds += seconds_of_a_loop(size);
      longest = std::max(longest, seconds_of_a_loop(size));
      large_cases += size.elements > 1 << 18 ? 1 : 0;
    }
  }
};

TEST(LargeCaseLimiter, PassesOverLongLoopsButNotOverOtherLargeCases) {
  const SimulatedSearch search;
  EXPECT_LT(search.longest, 1);
  EXPECT_GT(search.large_cases, 3);
}

TEST(AimedCases, ReachEachSizeWithoutALongLoop) {
  const SimulatedSearch search;
  const AimedCases aimed(rope(), {}, 0, Shard());
  Tally tally;
  for (int64_t position = 0; const auto* next = aimed.next(tally, search.limiter, position);
       ++position) {
    tally.cover(*AimedCases::case_at(rope(), {}, 0, next->number), rope().schema(),
                {.outputs = {"query"}});
    EXPECT_LT(seconds_of_a_loop(next->size), 20) << next->size.size_class;
  }
  for (const char* each : {"broad", "large", "huge"})
    EXPECT_GT(tally.tested("size", each), 0) << each;
}

TEST(LargeCaseLimiter, LetsAKernelThatIsAlwaysSlowReachAnySize) {
  LargeCaseLimiter limiter(10);
  for (int64_t number = 0; number < 200; ++number) {
    const CaseSize size = CaseSize::of(*nth_case(rope(), {.breaks_cases = false}, 0, number));
    if (limiter.admits(size))
      limiter.record_answer(size, 1e-2 + 1e-5 * static_cast<double>(size.elements));
  }
  const AimedCases aimed(rope(), {}, 0, Shard());
  Tally tally;
  for (int64_t position = 0; const auto* next = aimed.next(tally, limiter, position); ++position) {
    tally.cover(*AimedCases::case_at(rope(), {}, 0, next->number), rope().schema(),
                {.outputs = {"query"}});
    limiter.record_answer(next->size, 1e-2 + 1e-5 * static_cast<double>(next->size.elements));
  }
  for (const std::string& each : aimed.size_classes())
    EXPECT_GT(tally.tested("size", each), 0) << each;
}

}  // namespace
}  // namespace opsieve
