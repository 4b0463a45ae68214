#include "fuzz/comparisons.h"

#include <gmock/gmock.h>

extern "C" void opsieve_trace_const_cmp8(int64_t constant, int64_t value);

namespace opsieve {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::IsEmpty;

// Each is one site in a kernel.
void compare_with_tile(int64_t size) { opsieve_trace_const_cmp8(128, size); }
void compare_with_cores(int64_t size) { opsieve_trace_const_cmp8(48, size); }

std::vector<std::pair<int64_t, int64_t>> seen_and_wanted() {
  std::vector<std::pair<int64_t, int64_t>> pairs;
  for (const Comparand& each : take_comparisons()) pairs.emplace_back(each.seen, each.wanted);
  return pairs;
}

TEST(Comparisons, ComeInTheOrderTheyRanWhereverTheCodeLies) {
  compare_with_tile(5);
  compare_with_cores(7);
  EXPECT_THAT(seen_and_wanted(), ElementsAre(FieldsAre(5, 128), FieldsAre(7, 48)));
  compare_with_cores(7);
  compare_with_tile(5);
  EXPECT_THAT(seen_and_wanted(), ElementsAre(FieldsAre(7, 48), FieldsAre(5, 128)));
}

TEST(Comparisons, ALoopGivesOnlyItsFirstAndOnlyOnce) {
  for (int64_t size = 3; size < 100; ++size) compare_with_tile(size);
  EXPECT_THAT(seen_and_wanted(), ElementsAre(FieldsAre(3, 128)));
  EXPECT_THAT(seen_and_wanted(), IsEmpty());
}

}  // namespace
}  // namespace opsieve
