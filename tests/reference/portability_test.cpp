// A case has the same inputs and allows the same values on every processor. With OPSIEVE_DIGESTS
// set to a number, that many cases' digests are printed, for bench/portability to compare.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cstdlib>

#include "properties/generate/generate.h"
#include "tests/reference/digest.h"
#include "tests/support/simd.h"

namespace opsieve {
namespace {

std::string digests_of(const Subject& subject, int64_t index) {
  const Scope scope{.breaks_cases = false, .max_bytes = 256 << 10};
  const Call call = make_call(subject.op, nth_case(subject, scope, 0, index).value());
  const ProfileChoice choice{
      .chip = std::array{Chip::generic, Chip::a2, Chip::ascend950}[index % 3],
      .eager = index % 7 == 6};
  return fmt::format("inputs {:016x} allowed {:016x}", digest_of_inputs(call),
                     subject.op.flaw(call) ? 0 : digest_of_allowed(subject.op, call, choice));
}

TEST(Portability, EveryTargetGivesTheSameInputsAndAllowsTheSameValues) {
  const char* const to_print = std::getenv("OPSIEVE_DIGESTS");
  if (to_print != nullptr)
    on_each_simd_target([](const std::string& target) { fmt::print("target {}\n", target); });
  for (const Subject& subject : Catalog::built_in()) {
    for (int64_t index = 0; index < (to_print != nullptr ? std::stoll(to_print) : 60); ++index) {
      const std::string usual = digests_of(subject, index);
      on_each_simd_target([&](const std::string& target) {
        EXPECT_EQ(digests_of(subject, index), usual)
            << subject.name() << " case " << index << " on " << target;
      });
      if (to_print != nullptr) fmt::print("digest {} {} {}\n", subject.name(), index, usual);
    }
  }
}

}  // namespace
}  // namespace opsieve
