#include "campaign/shrink/shrinker.h"

#include "campaign/sampling.h"
#include "properties/edit/lengths.h"
#include "properties/edit/vary_feature.h"

namespace opsieve {
namespace {

// By turns ordinary values, and 1 beside the number that just absorbs it.
Case with_other_values(Case c, const Schema& schema, uint32_t seed) {
  const std::vector<std::string> names = data_tensors(c, schema);
  c = with_ordinary_values(std::move(c), names, seed);
  for (const std::string& name : names) {
    TensorSpec& spec = c.tensors.at(name);
    if (seed % 3 == 0 || !is_float(spec.dtype)) continue;
    const double large = 1 / format_of(spec.dtype).unit_roundoff();
    spec.values.specials = {1, 1, large, -large};
    spec.values.special_share = 1;
  }
  return c;
}

}  // namespace

Shrinker::Shrinker(Case failing, const ShrinkJob& job)
    : job_(job), best_(std::move(failing)), key_(sort_key(best_, job.schema)) {}

int64_t Shrinker::size(const Feature& feature) const { return size_in(best_, schema(), feature); }

bool Shrinker::run(const Pass& pass) {
  const SortKey before = key_;
  const PassCounts* so_far = job_.counts != nullptr ? job_.counts->find(pass.name) : nullptr;
  counts_ = so_far != nullptr ? *so_far : PassCounts();
  pass.run(*this);
  if (job_.counts != nullptr) job_.counts->set(pass.name, counts_);
  return key_ < before;
}

bool Shrinker::try_candidate(const Case& candidate, bool may_be_less_simple) {
  if (job_.budget.is_spent() || !shapes_if_valid(candidate)) return false;
  Case fitted = with_lengths_fitted(candidate, best_, schema());
  if (!shapes_if_valid(fitted)) return false;
  const SortKey key = sort_key(fitted, schema());
  if (key > key_ && !may_be_less_simple) return false;
  ++counts_.calls;
  if (!job_.fails(fitted)) return false;
  best_ = std::move(fitted);
  key_ = key;
  ++counts_.successes;
  return true;
}

bool Shrinker::attempt_tensor(const std::string& name,
                              const std::function<void(TensorSpec&)>& change) {
  Case candidate = best_;
  change(candidate.tensors.at(name));
  return attempt(candidate);
}

bool Shrinker::attempt_resized(const Case& candidate) {
  if (attempt(candidate)) return true;
  if (!shapes_if_valid(candidate)) return false;
  std::optional<Case> at_the_end;
  for (const auto& [name, spec] : candidate.tensors) {
    if (!spec.domain.below) continue;
    const int64_t limit = extent_in(candidate, *spec.domain.below);
    if (limit == extent_in(best_, *best_.tensors.at(name).domain.below)) continue;
    if (!at_the_end) at_the_end = candidate;
    at_the_end->tensors.at(name).values = Recipe::constant(static_cast<double>(limit - 1));
  }
  return at_the_end && attempt(*at_the_end);
}

bool Shrinker::attempt_with_any_values(const Case& candidate) {
  if (attempt_resized(candidate)) return true;
  const auto shapes = job_.values_matter ? shapes_if_valid(candidate) : std::nullopt;
  const uint32_t samples = shapes ? kSamplesToShrink.for_size(input_elements(*shapes)) : 0;
  for (uint32_t seed = 0; seed < samples; ++seed) {
    if (attempt(with_other_values(candidate, schema(), seed))) return true;
  }
  return false;
}

bool Shrinker::attempt_detour(const Case& candidate, const std::function<void()>& go_on) {
  const auto before = std::tuple(best_, key_, counts_.successes);
  const auto bulk = [](const SortKey& key) { return std::pair(key.elements, key.sizes_above_one); };
  if (!try_candidate(candidate, true)) return false;
  go_on();
  if (bulk(key_) < bulk(std::get<SortKey>(before))) return true;
  std::tie(best_, key_, counts_.successes) = before;
  return false;
}

void Shrinker::write_out_small_tensors() {
  for (const auto& [name, shape] : shapes_of(best_, INT64_MAX)) {
    TensorSpec& spec = best_.tensors.at(name);
    if (element_count(shape) > kMostLiteralElements) continue;
    // Indices are written as the kernel gets them, and not as they were before they wrapped.
    spec.values = Recipe::of(spec.domain.below ? stored_values(best_, spec, shape)
                                               : recipe_values(spec, shape));
  }
  key_ = sort_key(best_, schema());
}

}  // namespace opsieve
