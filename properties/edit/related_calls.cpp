#include "properties/edit/related_calls.h"

#include <algorithm>
#include <numeric>

#include "core/features.h"
#include "properties/edit/edits.h"
#include "properties/edit/vary_feature.h"

namespace opsieve {
namespace {

// Past the seeds that generators and the shrinker use, so that the values always differ.
constexpr uint32_t kOtherSeed = 1 << 20;

// No shape changes.
std::optional<Case> with_counts_moved(Case c, const std::string& name) {
  std::vector<double> counts = counts_of(c, name);
  if (!shapes_mention(c, name)) {
    const auto total = static_cast<int64_t>(std::accumulate(counts.begin(), counts.end(), 0.0));
    return with_size(std::move(c), Feature::count(Statistic::sum, name), total > 0 ? total / 2 : 1);
  }
  if (counts.size() < 2) return std::nullopt;
  const auto most = std::ranges::max_element(counts);
  const auto next = most + 1 == counts.end() ? counts.begin() : most + 1;
  *next += *most;
  *most = 0;
  const Shape shape = shapes_of(c, INT64_MAX).at(name);
  TensorSpec& spec = c.tensors.at(name);
  spec.values = Recipe::of(Tensor::of(spec.dtype, shape, counts));
  return c;
}

}  // namespace

Case with_other_values(const Case& c, const Schema& schema) {
  return with_ordinary_values(c, data_tensors(c, schema), kOtherSeed);
}

std::vector<Relation> relations_for(const Case& c, const Schema& schema) {
  std::vector<Relation> relations;
  const auto add = [&](const std::string& difference, decltype(Relation::of) of) {
    relations.push_back({"the same call with " + difference, std::move(of)});
  };
  for (const std::string& name : data_tensors(c, schema)) {
    add("other values of " + name,
        [name](const Case& like) { return with_ordinary_values(like, {name}, kOtherSeed); });
  }
  add("other values", [&schema](const Case& like) { return with_other_values(like, schema); });
  for (const auto& [name, spec] : c.tensors) {
    if (schema.tensor(name)->role != TensorArgument::Role::counts) continue;
    add("other " + name, [name = name](const Case& like) { return with_counts_moved(like, name); });
  }
  for (const Feature& feature : choice_features(c, schema)) {
    const size_t count = std::min<size_t>(other_choices(c, schema, feature).size(), 2);
    for (size_t which = 0; which < count; ++which) {
      add("another " + feature.text(), [&schema, feature, which](const Case& like) {
        std::vector<Case> others = other_choices(like, schema, feature);
        return which < others.size() ? std::optional(std::move(others[which])) : std::nullopt;
      });
    }
  }
  for (const Feature& feature : size_features(c, schema)) {
    for (const bool is_larger : {true, false}) {
      add((is_larger ? "a larger " : "a smaller ") + feature.text(),
          [&schema, feature, is_larger](const Case& like) {
            const int64_t size = size_in(like, schema, feature);
            const int64_t scaled = is_larger ? 2 * size : size / 2;
            return scaled > 0 ? std::optional(with_size(like, feature, scaled)) : std::nullopt;
          });
    }
  }
  return relations;
}

}  // namespace opsieve
