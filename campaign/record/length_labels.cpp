#include "campaign/record/length_labels.h"

#include <algorithm>

#include "core/features.h"
#include "core/matching.h"

namespace opsieve {
namespace {

// 0, 1, 2-4, 5-16, 17-64 and so on.
std::string range_of(int64_t number) {
  if (number <= 1) return std::to_string(number);
  int64_t low = 1;
  while (low < (number - 1) / 4 + 1) low *= 4;
  return fmt::format("{}-{}", low + 1, 4 * static_cast<double>(low));
}

// A rule such as lens % 16 == 0 also forbids one more, but allows far more.
bool is_at_a_limit(const std::string& name, const Schema& schema, Facts facts) {
  const std::vector<double> lengths = facts.lists.at(name);
  const auto forbids = [&](const Constraint& rule, double more) {
    facts.add_counts(name, transformed(lengths, [&](double length) { return length + more; }));
    // The sum is left as it is: it is no limit of one length.
    facts.erase(Feature::count(Statistic::sum, name).text());
    return rule.is_broken(facts);
  };
  return std::ranges::any_of(schema.constraints, [&](const Constraint& rule) {
    return !forbids(rule, 0) && forbids(rule, 1) && forbids(rule, 0x1p30);
  });
}

}  // namespace

Named<std::string> length_labels(const Case& c, const Schema& schema) {
  Named<std::string> labels;
  std::vector<std::string> lists;
  for (const auto& [name, spec] : c.tensors) {
    if (schema.are_lengths(name) && !counts_of(c, name).empty()) lists.push_back(name);
  }
  if (lists.empty()) return labels;
  Facts facts = closest_match(schema, outline(c, schema, INT64_MAX)).facts;
  for (const std::string& name : lists) facts.add_counts(name, counts_of(c, name));
  for (const std::string& name : lists) {
    const int64_t longest = statistic_of(Statistic::max, facts.lists.at(name));
    labels.set(Feature::count(Statistic::max, name).text(), range_of(longest));
    labels.set(name + ".limit", is_at_a_limit(name, schema, facts) ? "reached" : "below");
    for (const auto& [table, spec] : c.tensors) {
      if (const auto& paging = spec.domain.paging; paging && paging->lengths == name)
        labels.set(name + ".blocks", range_of(blocks_for(longest, extent_in(c, paging->block))));
    }
  }
  return labels;
}

bool is_about_lengths(std::string_view feature) {
  return feature.starts_with("max(") || feature.ends_with(".limit") || feature.ends_with(".blocks");
}

}  // namespace opsieve
