#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "campaign/clock.h"
#include "core/case.h"
#include "core/schema.h"

namespace opsieve {

// What one pass has done: the cases that it tried, and those of them that were kept.
struct PassCounts {
  int64_t calls = 0;
  int64_t successes = 0;
};

struct ShrinkJob {
  const Schema& schema;
  // It may throw InputError for a case that cannot be built.
  std::function<bool(const Case&)> fails;
  const Budget& budget;
  // If so, a smaller case that passes is tried again with other values, since few elements make a
  // rounding error a matter of luck.
  bool values_matter = false;
  // If given, it is added to, by the names of the passes.
  Named<PassCounts>* counts = nullptr;
  // As for a hang, where a case that passes answers at once and one that fails is a wait.
  bool is_failing_slow = false;
};

// The simplest case found that still fails. Its sort key (sort_key.h) is never higher than that of
// `failing`, once that has its dimensions named. docs/internals/shrinking.md has an example.
Case shrink(Case failing, const ShrinkJob& job);

class Shrinker;

// One way to make a case simpler. It offers candidates to the shrinker, which keeps those that
// fail.
struct Pass {
  std::string_view name;
  void (*run)(Shrinker&);
};

std::span<const Pass> shrink_passes();
// What a pass would try on a case if none of the tries failed. Each is simpler than the case.
std::vector<Case> candidates_of(const Pass& pass, const Case& c, const Schema& schema);

}  // namespace opsieve
