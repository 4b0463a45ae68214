// The passes that lower sizes and remove axes.

#include <algorithm>
#include <bit>

#include "campaign/shrink/shrinker.h"
#include "core/features.h"
#include "core/util/lists.h"
#include "properties/edit/edits.h"
#include "properties/edit/lengths.h"
#include "properties/edit/vary_feature.h"
#include "properties/generate/breaking.h"

namespace opsieve {
namespace {

// Of each length, in one run of remove_ranges.
constexpr int64_t kMostRanges = 16;
// Of one list, to lower one by one.
constexpr size_t kMostLengths = 16;

int64_t power_of_two_within(int64_t size) {
  return static_cast<int64_t>(std::bit_floor<uint64_t>(size));
}

// Failing sizes are not monotonic: small ones and small residues are tried before any bisection.
std::vector<int64_t> small_sizes(int64_t size) {
  std::vector<int64_t> sizes = {1, 2, 3, 4, 5, 6, 8};
  for (int64_t power = 8; power < size; power *= 2) {
    sizes.insert(sizes.end(), {power, power + 1, power + size % power});
  }
  std::erase_if(sizes, [&](int64_t other) { return other >= size; });
  std::ranges::sort(sizes);
  sizes.erase(std::unique(sizes.begin(), sizes.end()), sizes.end());
  return sizes;
}

void lower_size(Shrinker& s, const Feature& size) {
  if (size.is_count(Statistic::sum) && s.size(size) > 0) s.attempt(with_size(s.best(), size, 0));
  for (const int64_t smaller : small_sizes(s.size(size))) {
    if (s.attempt_with_any_values(with_size(s.best(), size, smaller))) break;
  }
  // Taking away powers of two bisects a threshold and keeps the lower residues.
  for (int64_t step = power_of_two_within(s.size(size)); step > 0; step /= 2) {
    const int64_t smaller = s.size(size) - step;
    if (smaller > 8 || smaller == 7) s.attempt_resized(with_size(s.best(), size, smaller));
  }
  s.last_lowered = {size, s.key()};
}

// The longest of a list may be needed, and the others not.
void lower_each_length(Shrinker& s, const std::string& list) {
  const size_t count = counts_of(s.best(), list).size();
  for (size_t i = 0; count > 1 && count <= kMostLengths && i < count; ++i) {
    for (const int64_t shorter : small_sizes(static_cast<int64_t>(counts_of(s.best(), list)[i]))) {
      if (s.attempt(with_count(s.best(), list, i, shorter))) break;
    }
  }
}

bool attempt_trade(Shrinker& s, const Feature& from, int64_t least, const Feature& to) {
  const int64_t product = (s.size(from) * s.size(to) + least - 1) / least;
  const auto moves = [&](int64_t size) {
    const Case lowered = with_size(s.best(), from, least);
    // Counts can be changed only in a case that has shapes.
    return (to.kind != Feature::Kind::count || shapes_if_valid(lowered)) &&
           s.attempt_detour(with_size(lowered, to, size), [&] { lower_size(s, to); });
  };
  return moves(product) || (product % 16 != 0 && moves((product / 16 + 1) * 16));
}

}  // namespace

// Tries ever larger cases, so that only the last try fails.
void grow_from_small(Shrinker& s) {
  std::vector<Case> smaller;
  Case c = s.best();
  for (bool is_lower = true; is_lower;) {
    is_lower = false;
    for (const Feature& feature : s.sizes()) {
      const int64_t size = size_in(c, s.schema(), feature);
      Case lower = with_size(c, feature, size * 7 / 8);
      if (size <= 1 || !shapes_if_valid(lower)) continue;
      c = smaller.emplace_back(std::move(lower));
      is_lower |= size_in(c, s.schema(), feature) < size;
    }
  }
  while (!smaller.empty() && !s.attempt(smaller.back())) smaller.pop_back();
}

void lower_to_one(Shrinker& s) {
  for (const Feature& size : s.sizes()) {
    if (s.size(size) > 1) s.attempt(with_size(s.best(), size, 1));
  }
}

// An extent that is wrong by eight may as well be wrong by one.
void soften_breaks(Shrinker& s) {
  Case softer = s.best();
  bool differs = false;
  for (auto& [name, spec] : softer.tensors) {
    for (Expression& extent : spec.shape) {
      differs |= softened(extent) != extent;
      extent = softened(extent);
    }
  }
  if (differs) s.attempt(softer);
}

void lower_sizes(Shrinker& s) {
  for (const Feature& size : s.sizes()) {
    if (std::pair(size, s.key()) != s.last_lowered) lower_size(s, size);
    if (size.kind == Feature::Kind::count && s.schema().are_lengths(size.name))
      lower_each_length(s, size.name);
  }
}

// A kernel mostly sees only the product of T1 and T2.
void merge_axes(Shrinker& s) {
  for (const Feature& stem : size_features(s.best(), s.schema())) {
    const auto is_large_part = [&](const auto& dim) {
      return stem == stem_of(dim.first) && dim.second > 1;
    };
    if (std::ranges::count_if(s.best().dims, is_large_part) > 1 &&
        !s.best().dims.contains(stem.name)) {
      s.attempt_with_any_values(with_size(s.best(), stem, s.size(stem)));
    }
  }
}

// One axis of each stem stays, for the explanation to vary.
void drop_axes(Shrinker& s) {
  std::vector<std::string> spare = idle_axes(s.best(), s.schema());
  std::vector<std::string> stems;
  for (const auto& [name, extent] : s.best().dims) {
    if (extent != 1) stems.push_back(stem_of(name));
  }
  std::erase_if(spare, [&](const std::string& name) {
    const bool is_first = !contains(stems, stem_of(name));
    stems.push_back(stem_of(name));
    return is_first;
  });
  if (!spare.empty() && !s.attempt(tidied(without_axes(s.best(), s.schema(), spare)))) {
    for (const std::string& name : spare) s.attempt(without_axes(s.best(), s.schema(), {name}));
  }
  // A parameter that only repeats the first tensor's rank, as a scale of [1, 1, L] does.
  for (const std::string& name : s.best().tensors.names()) {
    const std::vector<Expression>& shape = s.best().tensors.at(name).shape;
    if (shape.size() > 1 && shape[0] == "1")
      s.attempt_tensor(name, [](TensorSpec& spec) { drop_axis(spec, 0); });
  }
}

// Lowering a size keeps the first indices. This also finds what is needed among the later ones.
void remove_ranges(Shrinker& s) {
  // A large case has been bisected already, and each try of it is slow.
  if (!is_within(s.best(), 4 * kMostLiteralElements)) return;
  s.write_out_small_tensors();
  for (const Feature& size : s.sizes()) {
    if (size.kind == Feature::Kind::count && counts_of(s.best(), size.name).size() != 1) continue;
    for (int64_t length = power_of_two_within(s.size(size)); length > 0; length /= 2) {
      for (int64_t begin = 0, tries = 0;
           begin + length <= s.size(size) && length < s.size(size) && tries < kMostRanges;
           ++tries) {
        if (!s.attempt(without_range(s.best(), size, begin, length))) begin += length;
      }
    }
  }
}

// Where a product or a sum of sizes matters, one of them can take it all.
void trade_sizes(Shrinker& s) {
  for (const Feature& from : s.sizes()) {
    for (const Feature& to : s.sizes()) {
      for (const int64_t least : {1, 2, 4, 8}) {
        if (from == to || s.size(from) <= least || s.size(from) * s.size(to) <= 16 ||
            attempt_trade(s, from, least, to)) {
          break;
        }
      }
    }
  }
}

// A limit in bytes takes the fewest elements of the widest dtype.
void widen_dtypes(Shrinker& s) {
  const TensorArgument& first = s.schema().tensors.front();
  for (const DType dtype : first.dtypes) {
    for (const Feature& size : s.sizes()) {
      if (s.size(size) <= 8 || size_of(dtype) <= s.size(kItemSize)) continue;
      s.attempt_detour(with_dtype(s.best(), s.schema(), first.dtype_name, dtype),
                       [&] { lower_size(s, size); });
    }
  }
}

}  // namespace opsieve
