#include "properties/edit/lengths.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/features.h"
#include "core/matching.h"
#include "core/util/lists.h"

namespace opsieve {
namespace {

void replace_counts(TensorSpec& spec, const std::vector<double>& counts) {
  if (contains(spec.layout.step, 0)) spec.layout = {};
  spec.values = Recipe::of(Tensor::of(spec.dtype, {std::ssize(counts)}, counts));
}

// A last block that is full stays full, and any other does not become so.
double in_other_blocks(double length, int64_t old_block, int64_t block) {
  const int64_t whole = blocks_for(static_cast<int64_t>(length), old_block) - 1;
  if (whole < 0 || old_block < 1) return length;
  const int64_t rest = static_cast<int64_t>(length) - whole * old_block;
  return static_cast<double>(whole) * static_cast<double>(block) +
         static_cast<double>(rest == old_block ? block
                                               : std::min(rest, std::max<int64_t>(block - 1, 1)));
}

void follow_blocks(const Case& c, const Case& before, Facts& facts) {
  for (const auto& [name, spec] : c.tensors) {
    const auto& paging = spec.domain.paging;
    if (!paging || !before.tensors.contains(name) || !facts.lists.contains(paging->lengths))
      continue;
    const int64_t old_block =
        extent_in(before, before.tensors.at(name).domain.paging.value().block);
    const int64_t block = extent_in(c, paging->block);
    if (block == old_block) continue;
    // From the case, since several tables may share one list.
    facts.lists.at(paging->lengths) =
        transformed(counts_of(c, paging->lengths),
                    [&](double length) { return in_other_blocks(length, old_block, block); });
  }
}

// The longest, up to `length`, that no limit forbids. `facts` has the other lists' elements.
double within_limits(const std::string& list, double length, const Schema& schema, Facts& facts) {
  const std::string longest = Feature::count(Statistic::max, list).text();
  const auto is_broken_at = [&](const Constraint& rule, double value) {
    facts.set(element_of(list), value);
    facts.set(longest, value);
    return rule.is_broken_by_values(facts);
  };
  for (const Constraint& rule : schema.constraints) {
    // A limit forbids every great length, and no short one.
    if (!rule.test.mentions(element_of(list)) && !contains(rule.test.names(), longest)) continue;
    if (!is_broken_at(rule, length) || is_broken_at(rule, 0) || !is_broken_at(rule, 0x1p40))
      continue;
    double allowed = 0;
    while (length - allowed > 1) {
      const double middle = std::floor((allowed + length) / 2);
      (is_broken_at(rule, middle) ? length : allowed) = middle;
    }
    length = allowed;
  }
  facts.set(element_of(list), length);
  return length;
}

void keep_within_limits(const Schema& schema, Facts& facts, size_t count) {
  std::vector<std::string> names = facts.lists.names();
  std::erase_if(names,
                [&](const std::string& name) { return facts.lists.at(name).size() != count; });
  Facts at_one_index{static_cast<const Named<Value>&>(facts)};
  // A long list has few different rows of elements, and each is solved once.
  std::map<std::vector<double>, std::vector<double>> solved;
  for (size_t i = 0; i < count; ++i) {
    const auto row = transformed(names, [&](const auto& name) { return facts.lists.at(name)[i]; });
    auto [entry, is_new] = solved.try_emplace(row, row);
    std::vector<double>& fitted = entry->second;
    for (size_t j = 0; is_new && j < names.size(); ++j)
      at_one_index.set(element_of(names[j]), row[j]);
    // One list may be the limit of another.
    for (size_t turn = 0; is_new && turn < names.size() * names.size(); ++turn) {
      const size_t j = turn % names.size();
      fitted[j] = within_limits(names[j], fitted[j], schema, at_one_index);
    }
    for (size_t j = 0; j < names.size(); ++j) facts.lists.at(names[j])[i] = fitted[j];
  }
}

}  // namespace

Case with_lengths_fitted(Case c, const Case& before, const Schema& schema) {
  std::vector<std::string> lists = c.tensors.names();
  std::erase_if(lists, [&](const std::string& name) {
    return !schema.are_lengths(name) || c.tensors.at(name).shape.size() != 1;
  });
  if (lists.empty()) return c;
  Facts facts = closest_match(schema, outline(c, schema, INT64_MAX)).facts;
  std::vector<size_t> counts;
  for (const std::string& name : lists)
    add_once(counts, facts.lists.set(name, counts_of(c, name)).size());
  const auto given = facts.lists;
  follow_blocks(c, before, facts);
  for (const size_t count : counts) keep_within_limits(schema, facts, count);
  for (const auto& [name, lengths] : facts.lists) {
    if (lengths != given.at(name)) replace_counts(c.tensors.at(name), lengths);
  }
  return c;
}

Case with_count(Case c, const std::string& list, size_t index, int64_t count) {
  std::vector<double> counts = counts_of(c, list);
  counts.at(index) = static_cast<double>(count);
  replace_counts(c.tensors.at(list), counts);
  return c;
}

}  // namespace opsieve
