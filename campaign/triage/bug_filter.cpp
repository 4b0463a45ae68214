#include "campaign/triage/bug_filter.h"

#include <algorithm>

#include "campaign/triage/attribution.h"
#include "properties/edit/edits.h"
#include "properties/edit/undo_condition.h"
#include "properties/edit/vary_feature.h"

namespace opsieve {
namespace {

// An error of this share of the value cannot be taken for a rounding.
constexpr double kPlainError = 1.0 / 16;

}  // namespace

BugFilter::BugFilter(const Finding& finding, const Probe& probe, const FailingCase& first,
                     const std::deque<Finding>& earlier)
    : finding_(finding),
      probe_(probe),
      first_(first),
      earlier_(earlier),
      schema_(probe.judge().subject_of(first.c).schema()) {}

bool BugFilter::values_matter() const {
  return finding_.failure.depends_on_values() && !finding_.circumstances.rate;
}

const Finding* BugFilter::earlier_owner(const Case& c, const ProbeResult& probed) const {
  if (!finding_.is_plain()) return nullptr;
  return owner_of(earlier_, probe_.judge(), {c, probed.failure, finding_.is_invalid});
}

bool BugFilter::is_earlier(const Case& c, const ProbeResult& probed) const {
  return earlier_owner(c, probed) != nullptr;
}

bool BugFilter::is_this_bug(const Case& c, const ProbeResult& probed) const {
  return (counts_slight ? probed.fails() : probed.fails_grossly()) && !is_earlier(c, probed);
}

bool BugFilter::may_be_minimal(const Case& c, const ProbeResult& probed) const {
  const bool is_plain_enough =
      first_.failure.is_slight() ||
      (probed.fails_grossly() &&
       probed.failure.relative_error >= std::min(first_.failure.relative_error, kPlainError) / 2);
  return is_plain_enough && is_this_bug(c, probed);
}

ProbeStatus BugFilter::status_of(const Case& c) const {
  const ProbeResult probed = probe_.run(c);
  if (!probed.fails()) return probed.status;
  if (!counts_slight && !probed.fails_grossly()) return ProbeStatus::passes;
  const Finding* earlier = earlier_owner(c, probed);
  if (earlier == nullptr) return ProbeStatus::fails;
  // A bug that keeps to its own place cannot cover this one's wrong elements.
  return earlier->has_place_for(finding_.failure) ? ProbeStatus::masked : ProbeStatus::passes;
}

Case BugFilter::clear_of_earlier(Case c) const {
  for (const Conditions* cause : earlier_causes()) {
    for (const Condition& condition : *cause) {
      if (!meets(c, schema_, *cause)) break;
      for (Case& undone : undoings(c, schema_, condition)) {
        const ProbeResult probed = probe_.run(undone);
        if (is_this_bug(undone, probed)) c = std::move(undone);
        if (probed.status != ProbeStatus::inconclusive) break;
      }
    }
  }
  return c;
}

// Of the findings that could be taken for this one. A hang is too slow to tell apart like this.
std::vector<const Conditions*> BugFilter::earlier_causes() const {
  std::vector<const Conditions*> causes;
  for (const Finding& earlier : earlier_) {
    if (earlier.minimal.op == finding_.minimal.op && earlier.is_plain() &&
        earlier.is_at(finding_.failure) && finding_.failure.check != Check::timeout) {
      std::ranges::copy(earlier.causes(), std::back_inserter(causes));
    }
  }
  return causes;
}

std::vector<const Conditions*> BugFilter::earlier_causes_absent_from(const Case& c) const {
  std::vector<const Conditions*> causes = earlier_causes();
  // Every simple case has zeros, so they cannot be avoided.
  const auto needs_zeros = [](const Condition& each) {
    return each.is_on_values() && value_kind_of(each) == ValueKind::zero;
  };
  std::erase_if(causes, [&](const Conditions* cause) {
    return std::ranges::any_of(*cause, needs_zeros) || meets(c, schema_, *cause);
  });
  return causes;
}

std::vector<Case> BugFilter::with_all_values(const Case& c) const {
  std::vector<Case> cases = {c};
  if (!values_matter()) return cases;
  Case& as_found = cases.emplace_back(c);
  for (const std::string& name : data_tensors(c, schema_)) {
    const TensorSpec* first = first_.c.tensors.find(name);
    if (first == nullptr || is_literal(*first)) continue;
    as_found.tensors.at(name).values = first->values;
    as_found.tensors.at(name).values.overrides.clear();
  }
  for (uint32_t seed = 0; seed < 2; ++seed)
    cases.push_back(with_ordinary_values(c, data_tensors(c, schema_), seed));
  return cases;
}

bool BugFilter::is_needed(const Condition& condition, const Case& failing,
                          const Budget& budget) const {
  Conditions others = finding_.conditions;
  std::erase(others, condition);
  int passes = 0;
  for (const Case& undone : undoings(failing, schema_, condition)) {
    if (passes == 2 || budget.is_spent()) break;
    if (!is_within(undone, std::max(kAlwaysAffordable, 4 * finding_.input_elements()))) continue;
    for (const Case& c : with_all_values(undone)) {
      if (!is_within(c, INT64_MAX) || meets(c, schema_, {condition})) continue;
      const ProbeResult probed = probe_.run(c);
      if (is_this_bug(c, probed) && finding_.shows(probed.failure) && meets(c, schema_, others))
        return false;
      if (probed.status == ProbeStatus::inconclusive) break;
    }
    ++passes;
  }
  return true;
}

}  // namespace opsieve
