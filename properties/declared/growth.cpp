#include "properties/declared/growth.h"

#include <algorithm>

#include "core/features.h"
#include "core/util/lists.h"
#include "properties/declared/counts.h"

namespace opsieve::declared {
namespace {

constexpr int kSteps = 24;
// A term of a matrix product costs about this many times less than an element of a tensor.
constexpr double kTermsForAnElement = 32;
// Two tiles of the cube unit.
constexpr int64_t kThinSize = 256;

// The elements of the largest input or output, with each list of counts at its mean.
double largest_tensor(const Schema& schema, const Outline& outline, const Named<int64_t>& sizes) {
  Facts facts = outline.facts_with(sizes);
  for (const auto& [name, size] : sizes) facts.set(name, size);
  const auto elements_of = [&](const Pattern& pattern) {
    return Expression::product(outline.names.spell(pattern)).number(facts).value_or(0);
  };
  for (const auto& [name, pattern] : outline.patterns) {
    if (const int64_t* mean = sizes.find(mean_of(name))) {
      facts.set(Feature::count(Statistic::sum, name).text(),
                static_cast<double>(*mean) * elements_of(*pattern));
    }
  }
  double largest = 0;
  for (const auto& [name, pattern] : outline.patterns)
    largest = std::max(largest, elements_of(*pattern));
  for (const OutputArgument& output : schema.outputs) {
    const Pattern* pattern = output.shape.pattern_for(facts);
    if (pattern != nullptr && output.when.holds(facts))
      largest = std::max(largest, elements_of(*pattern));
  }
  return largest;
}

}  // namespace

void grow_within_tensors(const Schema& schema, const Outline& outline, const std::vector<Dim>& dims,
                         CaseBuilder& s) {
  Named<int64_t>& sizes = s.so_far().dims;
  std::vector<Dim> free = dims;
  std::erase_if(free, [&](const Dim& dim) {
    return !dim.choices.empty() || s.is_limited(stem_of(dim.name)) || s.is_limited(dim.name);
  });
  const double room =
      std::max(largest_tensor(schema, outline, sizes), static_cast<double>(s.budget()) / 4);
  double growth_left = kTermsForAnElement;
  for (int step = 0; step < kSteps && !free.empty(); ++step) {
    const auto weights = transformed(
        free, [&](const Dim& dim) -> int64_t { return sizes.at(dim.name) < kThinSize ? 4 : 1; });
    const Dim& dim = free[s.draw().weighted(weights)];
    int64_t& size = sizes.at(dim.name);
    const int64_t before = size;
    size = s.draw().between(2 * before, 4 * before) / dim.multiple_of * dim.multiple_of;
    const double growth = static_cast<double>(size) / static_cast<double>(before);
    if (size <= dim.most && growth <= growth_left &&
        largest_tensor(schema, outline, sizes) <= room) {
      growth_left /= growth;
    } else {
      size = before;
    }
  }
}

}  // namespace opsieve::declared
