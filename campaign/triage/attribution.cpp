#include "campaign/triage/attribution.h"

#include <algorithm>

#include "campaign/triage/recurrence.h"
#include "core/features.h"
#include "core/util/error.h"
#include "core/util/lists.h"
#include "properties/edit/edits.h"
#include "properties/edit/undo_condition.h"
#include "properties/edit/vary_feature.h"

namespace opsieve {
namespace {

// A failure that never came again is searched for anew this often, before more are only counted.
constexpr int64_t kSearchesForARecurrence = 3;
constexpr uint32_t kTriesWithOrdinaryValues = 4;

bool is_slight(const Symptom& symptom) { return symptom.is_slight(); }

class Attribution {
 public:
  Attribution(const std::deque<Finding>& findings, const Judge& judge, const FailingCase& failing)
      : findings_(findings), schema_(judge.subject_of(failing.c).schema()), probe_(judge, failing) {
    // What an earlier call left behind would blur every answer.
    const auto keeps_state = [&](const Finding& finding) {
      return finding.minimal.op == failing.c.op && finding.circumstances.earlier_calls;
    };
    if (std::any_of(findings.begin(), findings.end(), keeps_state)) {
      probe_ = probe_.in({std::vector<Case>()});
    }
  }

  const Finding* owner_of(const Case& c, const Failure& failure) const {
    for (const auto& [finding, conditions] : causes_met_by(c, failure)) {
      if (is_confirmed(*finding, *conditions, c, failure)) return finding;
    }
    return nullptr;
  }

  // Passes if undoing each condition that can be undone cures the case, and there is one.
  ProbeStatus probe_without(const Conditions& conditions, const Case& c,
                            const Failure& failure) const {
    ProbeStatus result = ProbeStatus::inconclusive;
    for (const Condition& condition : conditions) {
      const ProbeStatus status = probe_without(condition, c, failure);
      if (status != ProbeStatus::inconclusive) result = status;
      if (status == ProbeStatus::fails) break;
    }
    return result;
  }

 private:
  using Cause = std::pair<const Finding*, const Conditions*>;

  // Those of the findings that have the failure's symptom and place.
  std::vector<Cause> causes_met_by(const Case& c, const Failure& failure) const {
    std::vector<Cause> causes;
    for (const Finding& finding : findings_) {
      if (finding.minimal.op != c.op || !finding.is_at(failure) || !finding.has_place_for(failure))
        continue;
      std::vector<const Conditions*> met = finding.causes();
      std::erase_if(met, [&](const Conditions* each) { return !meets(c, schema_, *each); });
      if (met.empty() || !has_damage_of(finding, c, failure)) continue;
      for (const Conditions* conditions : met) causes.emplace_back(&finding, conditions);
    }
    return causes;
  }

  // The experiments, for a case that meets the conditions.
  bool is_confirmed(const Finding& finding, const Conditions& conditions, const Case& c,
                    const Failure& failure) const {
    if (!finding.is_plain()) return fails_only_at_times(finding, c);
    return probe_without(conditions, c, failure) != ProbeStatus::fails &&
           fails_when_small(finding, conditions, c);
  }

  // Whether another finding accounts for what is left of a failure. Its conditions are undone in
  // turn, but no further: each more level would multiply the calls.
  bool has_other_cause(const Case& c, const Failure& failure) const {
    return std::ranges::any_of(causes_met_by(c, failure), [&](const Cause& cause) {
      const auto& [finding, conditions] = cause;
      if (is_last_level_ && finding->is_plain()) return true;
      Attribution last = *this;
      last.is_last_level_ = true;
      return last.is_confirmed(*finding, *conditions, c, failure);
    });
  }

  // Hostile values turn one gross error into any kind of damage, so ordinary ones decide.
  bool has_damage_of(const Finding& finding, const Case& c, const Failure& failure) const {
    if (finding.shows(failure)) return true;
    const auto is_gross_there = [&](const Symptom& each) {
      return each.is_at(failure) && each.has_many_forms() && !is_slight(each);
    };
    if (!failure.has_many_forms() ||
        std::none_of(finding.symptoms.begin(), finding.symptoms.end(), is_gross_there)) {
      return false;
    }
    // Other values would not show these bugs. What cures them tells them apart.
    if (finding.needs_its_values() || !finding.is_plain()) return true;
    const std::vector<std::string> tensors = data_tensors(c, schema_);
    std::vector<Case> ordinary;
    ordinary.reserve(kTriesWithOrdinaryValues + tensors.size());
    for (uint32_t seed = 0; seed < kTriesWithOrdinaryValues; ++seed)
      ordinary.push_back(with_ordinary_values(c, tensors, seed));
    // One tensor may hold the rare value that shows the bug, and another the one that disguises it.
    for (const std::string& kept : tensors)
      ordinary.emplace_back(ordinary.front()).tensors.at(kept) = c.tensors.at(kept);
    for (const Case& each : ordinary) {
      const ProbeResult probed = probe_.run(each);
      if (probed.fails() && finding.shows(probed.failure))
        return finding.has_place_for(probed.failure);
      if (probed.fails_grossly()) break;
    }
    return false;
  }

  // A failure that is left may be a second finding's, or the slight one of a second bug.
  ProbeStatus probe_without(const Condition& condition, const Case& c,
                            const Failure& failure) const {
    for (const Case& undone : undoings(c, schema_, condition)) {
      const ProbeResult probed = probe_.run(undone);
      if (probed.status == ProbeStatus::inconclusive) continue;
      const bool persists = probed.fails() && (is_slight(failure) || probed.fails_grossly()) &&
                            !has_other_cause(undone, probed.failure);
      return persists ? ProbeStatus::fails : ProbeStatus::passes;
    }
    return ProbeStatus::inconclusive;
  }

  // Undoing "more than one row" cures nearly any bug, so the converse is tested too: the finding's
  // conditions must be enough, without the case's other sizes.
  bool fails_when_small(const Finding& finding, const Conditions& conditions, const Case& c) const {
    const auto is_on_values = [](const Condition& condition) { return condition.is_on_values(); };
    if (std::any_of(conditions.begin(), conditions.end(), is_on_values)) return true;
    const Symptom slight{probe_.symptom().check, probe_.symptom().part, DamageKind::slight};
    const bool counts_slight = contains(finding.symptoms, slight);
    const uint32_t tries = probe_.symptom().depends_on_values() ? 24 : 1;
    bool has_passed = false;
    for (const int64_t scale : {1, 4}) {
      const Case small = at_sizes_of(finding.minimal, scale, conditions, c);
      if (small.dims == c.dims && shapes_of(small, INT64_MAX) == shapes_of(c, INT64_MAX))
        return true;
      for (uint32_t seed = 0; seed < tries; ++seed) {
        const ProbeResult probed = probe_.run(
            seed == 1 ? small : with_ordinary_values(small, data_tensors(c, schema_), seed));
        if (probed.fails_grossly() || (probed.fails() && counts_slight)) return true;
        if (probed.status == ProbeStatus::inconclusive) break;
        has_passed = true;
      }
    }
    return !has_passed;
  }

  // Lowers each size to a multiple of the model's, as far as the conditions allow.
  Case at_sizes_of(const Case& model, int64_t scale, const Conditions& conditions, Case c) const {
    for (const Feature& feature : size_features(c, schema_)) {
      const int64_t now = size_in(c, schema_, feature);
      for (int64_t size = scale * std::max<int64_t>(size_in(model, schema_, feature), 1);
           size < now; size = size < 8 ? size + 1 : size + size / 2) {
        try {
          Case lower = with_size(c, feature, size);
          if (!meets(lower, schema_, conditions)) continue;
          shapes_of(lower);
          c = std::move(lower);
          break;
        } catch (const InputError&) {
          break;
        }
      }
    }
    return c;
  }

  bool fails_only_at_times(const Finding& finding, const Case& c) const {
    if (!finding.recurs && finding.failing_cases < kSearchesForARecurrence) return false;
    const Circumstances& needs = finding.circumstances;
    // Two caches may each be stale, but not after the same earlier call.
    if (const std::optional<Relation> relation = relation_in(needs, finding.minimal, schema_);
        relation && !after(*relation, probe_).run(c).fails()) {
      return false;
    }
    // What fails only as a device's first call passes as its second.
    const bool is_of_first_call = needs.earlier_calls && needs.earlier_calls->empty();
    const Probe again = is_of_first_call ? probe_.in({std::vector{c}}) : probe_;
    for (int tries = 0; tries < (needs.rate ? 12 : 1); ++tries) {
      if (again.run(c).status == ProbeStatus::passes) return true;
    }
    return false;
  }

  const std::deque<Finding>& findings_;
  const Schema& schema_;
  Probe probe_;
  bool is_last_level_ = false;
};

}  // namespace

const Finding* owner_of(const std::deque<Finding>& findings, const Judge& judge,
                        const FailingCase& failing) {
  // A broken rule of the chip names its own line. An accepted finding gets no such credit, or a new
  // bug at its line would stay hidden for good.
  const Failure& failure = failing.failure;
  for (const Finding& finding : findings) {
    if (failure.check == Check::sanitizer && !failure.gist.empty() && !finding.is_known &&
        finding.minimal.op == failing.c.op && finding.shows(failure))
      return &finding;
  }
  return Attribution(findings, judge, failing).owner_of(failing.c, failing.failure);
}

bool is_caused_by(const Conditions& conditions, const Judge& judge, const FailingCase& failing) {
  const std::deque<Finding> none;
  return Attribution(none, judge, failing).probe_without(conditions, failing.c, failing.failure) ==
         ProbeStatus::passes;
}

}  // namespace opsieve
