#include <gtest/gtest.h>

#include "properties/check/judge.h"
#include "properties/generate/generate.h"
#include "tests/support/support.h"

namespace opsieve {
namespace {

// How many of an operator's first cases a law applied to, and how many broke it.
std::pair<int, int> trials_of(const Subject& subject, const Invariant& invariant, Device& device) {
  const Judge judge(catalog(), device, {.skipped = {Check::value}});
  int applied = 0;
  int broken = 0;
  for (int64_t index = 0; index < 400 && applied < 20; ++index) {
    const Case c = *nth_case(subject, {.breaks_cases = false, .max_bytes = 1 << 20}, 0, index);
    const Verdict verdict = judge.judge(c, {{&invariant}});
    applied += static_cast<int>(verdict.invariants.size());
    broken += verdict.find({Check::invariant, invariant.name}) != nullptr ? 1 : 0;
  }
  return {applied, broken};
}

// That each holds on a correct device is what the property tests show.
TEST(Invariant, EachAppliesOftenAndFailsOnAWrongDeviceWithoutTheReference) {
  double drift = 0;
  Sabotaged device([&](const Call& call, Outcome& outcome) {
    // Other errors on each call, so that two calls disagree as well.
    drift = drift > 0 ? -3 : 5;
    for (const auto& [name, spec] : call.outputs) {
      alter(outcome, name, [&](int64_t, double value) { return value * (1 + drift) + drift; });
    }
  });
  for (const Subject& subject : catalog()) {
    for (const Invariant& invariant : subject.invariants) {
      const auto [applied, broken] = trials_of(subject, invariant, device);
      EXPECT_EQ(applied, 20) << invariant.name;
      EXPECT_GE(broken, 8) << invariant.name;
    }
  }
}

TEST(Invariant, TheAdjointSeesATermInTheWrongGroupWhereTheSumCannot) {
  Sabotaged device([](const Call&, Outcome& outcome) {
    alter(outcome, "result", [](int64_t i, double value) { return value + (i == 0 ? 1 : -1); });
  });
  const Case c = case_of("repeat_interleave_backward", R"("attributes": {"repeats": 2}, "tensors": {
      "grad": {"dtype": "f32", "shape": [4], "values": [1, 2, 3, 4]},
      "self": {"dtype": "f32", "shape": [2], "values": [0, 0]}})");
  const Judge judge(catalog(), device, {.skipped = {Check::value}});
  const Subject& subject = judge.subject_of(c);
  EXPECT_FALSE(
      judge.judge(c, Extras::to_see(subject, {Check::invariant, "gradient sum conservation"}))
          .has_failed());
  EXPECT_TRUE(judge.judge(c, Extras::to_see(subject, {Check::invariant, "adjoint of the forward"}))
                  .has_failed());
}

}  // namespace
}  // namespace opsieve
