#include "campaign/shrink/shrink.h"

#include <algorithm>
#include <cmath>

#include "campaign/shrink/shrinker.h"
#include "properties/edit/edits.h"
#include "properties/edit/name_dimensions.h"

namespace opsieve {
namespace {

constexpr Pass kPasses[] = {
    {"grow_from_small", grow_from_small},
    {"lower_to_one", lower_to_one},
    {"soften_breaks", soften_breaks},
    {"simplify_recipes", simplify_recipes},
    {"simplify_tensors", simplify_tensors},
    {"reset_attributes", reset_attributes},
    {"lower_sizes", lower_sizes},
    {"merge_axes", merge_axes},
    {"drop_axes", drop_axes},
    {"remove_ranges", remove_ranges},
    {"trade_sizes", trade_sizes},
    {"widen_dtypes", widen_dtypes},
    {"use_constants", use_constants},
    {"simplify_values", simplify_values},
};

using PassList = std::initializer_list<void (*)(Shrinker&)>;

bool run_once(Shrinker& shrinker, PassList passes) {
  bool is_simpler = false;
  for (const auto function : passes)
    is_simpler |= shrinker.run(*std::ranges::find(kPasses, function, &Pass::run));
  return is_simpler;
}

// This ends, since each further round needs a lower sort key.
void run_until_stuck(Shrinker& shrinker, PassList passes) {
  while (run_once(shrinker, passes)) {
  }
}

}  // namespace

std::span<const Pass> shrink_passes() { return kPasses; }

Case shrink(Case failing, const ShrinkJob& job) {
  // A case from a file may give its shapes as plain numbers, which no pass can lower.
  Case named = with_named_dims(failing, job.schema);
  if (named.dims != failing.dims && !job.budget.is_spent() && job.fails(named))
    failing = std::move(named);
  Shrinker shrinker(std::move(failing), job);
  if (job.is_failing_slow) run_once(shrinker, {grow_from_small});
  // The cheap, large steps go before anything that runs a large case often.
  run_once(shrinker, {lower_to_one, soften_breaks, simplify_recipes});
  run_until_stuck(shrinker, {lower_to_one, simplify_tensors, reset_attributes, lower_sizes,
                             merge_axes, drop_axes, remove_ranges});
  run_until_stuck(shrinker, {trade_sizes, widen_dtypes});
  run_once(shrinker, {use_constants, simplify_values});
  // With plain values, more may go.
  run_until_stuck(shrinker, {simplify_tensors, reset_attributes, remove_ranges, drop_axes});
  return tidied(shrinker.best());
}

std::vector<Case> candidates_of(const Pass& pass, const Case& c, const Schema& schema) {
  const SortKey key = sort_key(c, schema);
  std::vector<Case> candidates;
  const auto collect = [&](const Case& candidate) {
    if (sort_key(candidate, schema) < key) candidates.push_back(candidate);
    return false;
  };
  const Budget unlimited(HUGE_VAL);
  const ShrinkJob job{schema, collect, unlimited};
  Shrinker(c, job).run(pass);
  return candidates;
}

}  // namespace opsieve
