#include "properties/declared/growth.h"

#include <algorithm>

#include "core/features.h"
#include "core/util/lists.h"
#include "properties/declared/counts.h"

namespace opsieve::declared {
namespace {

constexpr int kSteps = 60;
constexpr int64_t kPlainSize = 1024;
// A term of a matrix product costs about this many times less than an element of a tensor.
constexpr double kTermsForAnElement = 32;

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

// An empty size counts as 1, or nothing would limit the others.
double product_of(const Named<int64_t>& sizes) {
  double product = 1;
  for (const auto& [name, size] : sizes) product *= static_cast<double>(std::max<int64_t>(size, 1));
  return product;
}

}  // namespace

void grow_within_tensors(const Schema& schema, const Outline& outline, const std::vector<Dim>& dims,
                         CaseBuilder& s) {
  const auto largest_at = [&](const Named<int64_t>& sizes) {
    return largest_tensor(schema, outline, sizes);
  };
  std::vector<Dim> free = dims;
  std::erase_if(free, [&](const Dim& dim) {
    return !dim.choices.empty() || s.is_limited(stem_of(dim.name)) || s.is_limited(dim.name);
  });
  Named<int64_t> sizes = s.so_far().dims;
  for (const Dim& dim : free) sizes.at(dim.name) = kPlainSize;
  // As the batch is: the largest tensors all have it.
  const auto is_common = [&, plain = sizes, largest = largest_at(sizes)](const Dim& dim) {
    Named<int64_t> halved = plain;
    halved.at(dim.name) /= 2;
    return largest_at(halved) < 0.75 * largest;
  };
  // Then one tensor has every size, and they have filled it already.
  if (std::ranges::all_of(free, is_common)) return;

  Draw& draw = s.draw();
  std::vector<Dim> growing;
  for (const Dim& dim : free) {
    sizes.at(dim.name) = std::min(draw.between(1, 4), dim.most / dim.multiple_of) * dim.multiple_of;
    if (draw.percent(is_common(dim) ? 40 : 85)) growing.push_back(dim);
  }
  const auto budget = static_cast<double>(s.budget());
  for (int step = 0; step < kSteps && !growing.empty(); ++step) {
    const Dim one = draw.one_of(growing);
    const Dim other = draw.one_of(growing);
    // The smaller ones mostly catch up first.
    const Dim& dim = sizes.at(one.name) < sizes.at(other.name) ? one : other;
    int64_t& size = sizes.at(dim.name);
    const int64_t before = size;
    size = draw.between(2 * before, 3 * before) / dim.multiple_of * dim.multiple_of;
    if (size > dim.most || product_of(sizes) > kTermsForAnElement * budget ||
        largest_at(sizes) > budget) {
      size = before;
    }
  }
  if (!growing.empty()) s.so_far().dims = std::move(sizes);
}

}  // namespace opsieve::declared
