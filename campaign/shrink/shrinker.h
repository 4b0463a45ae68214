#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "campaign/shrink/shrink.h"
#include "core/feature.h"

namespace opsieve {

// The sizes that the shrinker lowers: each dimension, and one statistic of each list of counts.
std::vector<Feature> sizes_to_shrink(const Case& c, const Schema& schema);

// A tensor of up to this many elements is written out, so that single values can be changed.
inline constexpr int64_t kMostLiteralElements = 16384;

// What the passes share: the simplest failing case so far, and the only ways to replace it.
class Shrinker {
 public:
  Shrinker(Case failing, const ShrinkJob& job);

  const Case& best() const { return best_; }
  const Schema& schema() const { return job_.schema; }
  std::vector<Feature> sizes() const { return sizes_to_shrink(best_, schema()); }
  int64_t size(const Feature& feature) const;

  // Whether the pass made the case simpler.
  bool run(const Pass& pass);

  // Keeps the candidate if it can be built, is not less simple, and fails. Returns whether it did.
  bool attempt(const Case& candidate) { return try_candidate(candidate, false); }
  bool attempt_tensor(const std::string& name, const std::function<void(TensorSpec&)>& change);
  // If it passes, indices whose limit it changes are tried at their new end too.
  bool attempt_resized(const Case& candidate);
  // The same. If values matter, a candidate that passes is tried with other values too.
  bool attempt_with_any_values(const Case& candidate);
  // Takes a step that may be less simple, and runs `go_on` from there. The result is kept only if
  // it has fewer elements, or as many and fewer sizes above 1.
  bool attempt_detour(const Case& candidate, const std::function<void()>& go_on);

  // Lists the values of small tensors. No value changes, so this costs no call.
  void write_out_small_tensors();

  // The size that was lowered last, and the key after that. It need not be lowered again until
  // something else has changed.
  std::pair<Feature, SortKey> last_lowered;
  const SortKey& key() const { return key_; }

 private:
  bool try_candidate(const Case& candidate, bool may_be_less_simple);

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
