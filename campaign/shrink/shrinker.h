#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "campaign/shrink/shrink.h"
#include "campaign/shrink/sort_key.h"

namespace opsieve {

// What the passes share: the simplest failing case so far, and the only ways to replace it.
class Shrinker {
 public:
  // Builds a candidate from best(). It may throw InputError.
  using Candidate = std::function<Case()>;

  Shrinker(Case failing, const ShrinkJob& job);

  const Case& best() const { return best_; }
  const Schema& schema() const { return job_.schema; }
  std::vector<Feature> sizes() const { return sizes_to_shrink(best_, schema()); }
  int64_t size(const Feature& feature) const;

  // Whether the pass made the case simpler.
  bool run(const Pass& pass);

  // Keeps the candidate if it fails and is not less simple. Returns whether it was kept.
  bool attempt(const Candidate& make) { return try_candidate(make, false); }
  bool attempt_tensor(const std::string& name, const std::function<void(TensorSpec&)>& change);
  // If values matter, a candidate that passes is tried with other values too.
  bool attempt_with_any_values(const Candidate& make);
  // Takes a step that may be less simple, and runs `go_on` from there. The result is kept only if
  // it has fewer elements, or as many and fewer sizes above 1.
  bool attempt_detour(const Candidate& make, const std::function<void()>& go_on);

  // Lists the values of small tensors. No value changes, so this costs no call.
  void write_out_small_tensors();

  // The size that was lowered last, and the key after that. It need not be lowered again until
  // something else has changed.
  std::pair<Feature, SortKey> last_lowered;
  const SortKey& key() const { return key_; }

 private:
  bool try_candidate(const Candidate& make, bool may_be_less_simple);

  const ShrinkJob& job_;
  Case best_;
  SortKey key_;
  PassCounts counts_;
};

// The passes, by their files. shrink.cpp has their table and their order.

// size_passes.cpp
void grow_from_small(Shrinker& s);
void lower_to_one(Shrinker& s);
void soften_breaks(Shrinker& s);
void lower_sizes(Shrinker& s);
void merge_axes(Shrinker& s);
void drop_axes(Shrinker& s);
void remove_ranges(Shrinker& s);
void trade_sizes(Shrinker& s);
void widen_dtypes(Shrinker& s);

// choice_passes.cpp
void simplify_tensors(Shrinker& s);
void reset_attributes(Shrinker& s);

// value_passes.cpp
void simplify_recipes(Shrinker& s);
void use_constants(Shrinker& s);
void simplify_values(Shrinker& s);

}  // namespace opsieve
