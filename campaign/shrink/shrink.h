#pragma once

#include <compare>
#include <functional>
#include <span>
#include <string_view>

#include "campaign/clock.h"
#include "core/case.h"
#include "core/schema.h"

namespace opsieve {

// The order of simplicity: of two cases, the one with the lower key is simpler. An earlier field
// counts for more than all the later ones.
struct SortKey {
  // Of all the inputs.
  int64_t elements = 0;
  // So that [1, 6] is simpler than [2, 3].
  int64_t sizes_above_one = 0;
  int64_t total_of_sizes = 0;
  // Each tensor counts, and each form, layout and attribute that is not at its plainest.
  int64_t choices = 0;
  int64_t axes = 0;
  // 0 if every value is 0. Each value adds more, the more digits it has.
  double values = 0;

  auto operator<=>(const SortKey&) const = default;
};

// Throws InputError if the case's shapes cannot be worked out.
SortKey sort_key(const Case& c, const Schema& schema);

// What one pass has done: the cases that it tried, and those of them that were kept.
struct PassCounts {
  int64_t calls = 0;
  int64_t successes = 0;
};

struct ShrinkJob {
  const Schema& schema;
  // It is asked only about cases whose shapes can be worked out.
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

// The simplest case found that still fails. Its sort key is never higher than that of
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
