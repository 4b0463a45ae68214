#include "campaign/grouping.h"

#include <algorithm>

#include "campaign/edits.h"
#include "campaign/likeness.h"
#include "campaign/undoing.h"
#include "campaign/variations.h"
#include "core/error.h"
#include "core/lists.h"

namespace opsieve {
namespace {

// A failure that never came again is searched for anew this often, before more are only counted.
constexpr int64_t kSearchesForARecurrence = 3;

bool is_slight(const Symptom& symptom) { return symptom.damage == kSlightDamage; }

class Attribution {
 public:
  Attribution(const std::deque<Finding>& findings, const Judge& judge, const Lead& lead)
      : findings_(findings), schema_(judge.subject_of(lead.c).schema()), probe_(judge, lead) {
    // What an earlier call left behind would blur every answer.
    const auto keeps_state = [&](const Finding& finding) {
      return finding.minimal.op == lead.c.op && finding.circumstances.earlier_calls;
    };
    if (std::any_of(findings.begin(), findings.end(), keeps_state)) {
      probe_ = probe_.in({std::vector<Case>()});
    }
  }

  const Finding* owner_of(const Case& c, const Failure& failure) {
    for (const Finding& finding : findings_) {
      if (finding.minimal.op != c.op || !finding.shows(failure)) continue;
      for (const Conditions* conditions : finding.causes()) {
        if (contains(undone_, conditions) || !meets(c, schema_, *conditions)) continue;
        if (finding.is_plain() ? look_without(*conditions, c, failure) != Sight::fails &&
                                     fails_when_small(finding, *conditions, c)
                               : fails_only_at_times(finding, c)) {
          return &finding;
        }
      }
    }
    return nullptr;
  }

  // Passes if undoing each condition that can be undone cures the case, and there is one.
  Sight look_without(const Conditions& conditions, const Case& c, const Failure& failure) {
    undone_.push_back(&conditions);
    Sight result = Sight::tells_nothing;
    for (const Condition& condition : conditions) {
      const Sight sight = look_without(condition, c, failure);
      if (sight != Sight::tells_nothing) result = sight;
      if (sight == Sight::fails) break;
    }
    undone_.pop_back();
    return result;
  }

 private:
  // A failure that is left may be a second finding's, or the slight one of a second bug.
  Sight look_without(const Condition& condition, const Case& c, const Failure& failure) {
    for (const Case& undone : undoings(c, schema_, condition)) {
      const Look look = probe_.look(undone);
      if (look.sight == Sight::tells_nothing) continue;
      const bool persists = look.fails() && (is_slight(failure) || look.fails_grossly()) &&
                            owner_of(undone, look.failure) == nullptr;
      return persists ? Sight::fails : Sight::passes;
    }
    return Sight::tells_nothing;
  }

  // Undoing "more than one row" cures nearly any bug, so the converse is tested too: the finding's
  // conditions must be enough, without the case's other sizes.
  bool fails_when_small(const Finding& finding, const Conditions& conditions, const Case& c) const {
    const auto is_on_values = [](const Condition& condition) { return condition.is_on_values(); };
    if (std::any_of(conditions.begin(), conditions.end(), is_on_values)) return true;
    const Symptom slight{probe_.symptom().check, probe_.symptom().part, std::string(kSlightDamage)};
    const bool needs_luck = contains(finding.symptoms, slight);
    const uint32_t tries = needs_luck ? 24 : probe_.symptom().depends_on_values() ? 3 : 1;
    bool has_passed = false;
    for (const int64_t scale : {1, 4}) {
      const Case small = at_sizes_of(finding.minimal, scale, conditions, c);
      if (small.dims == c.dims && shapes_of(small, INT64_MAX) == shapes_of(c, INT64_MAX))
        return true;
      for (uint32_t seed = 0; seed < tries; ++seed) {
        const Look look = probe_.look(with_ordinary_values(small, data_tensors(c, schema_), seed));
        if (look.fails_grossly() || (look.fails() && needs_luck)) return true;
        if (look.sight == Sight::tells_nothing) break;
        has_passed = true;
      }
      if (has_passed && !needs_luck) break;
    }
    return !has_passed;
  }

  // Lowers each size to a multiple of the model's, as far as the conditions allow.
  Case at_sizes_of(const Case& model, int64_t scale, const Conditions& conditions, Case c) const {
    for (const std::string& feature : size_features(c, schema_)) {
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
    // What fails only as a device's first call passes as its second.
    const bool is_of_first_call = needs.earlier_calls && needs.earlier_calls->empty();
    const Probe again = is_of_first_call ? probe_.in({std::vector{c}}) : probe_;
    for (int tries = 0; tries < (needs.rate ? 12 : 1); ++tries) {
      if (again.look(c).sight == Sight::passes) return true;
    }
    return false;
  }

  const std::deque<Finding>& findings_;
  const Schema& schema_;
  Probe probe_;
  // The causes that have been taken out of the case in hand.
  std::vector<const Conditions*> undone_;
};

bool has_gross_values(const Finding& finding) {
  return std::any_of(finding.symptoms.begin(), finding.symptoms.end(),
                     [](const Symptom& each) { return each.has_many_forms() && !is_slight(each); });
}

// The other's case has the finding's cause, and needs nothing else that matters.
bool is_another_form(const Finding& finding, const Conditions& cause, const Finding& other,
                     const Judge& judge) {
  const Schema& schema = judge.subject_of(other.minimal).schema();
  const Lead lead = other.lead();
  if (finding.is_known && !(finding.is_at(lead.failure) && lead.failure.has_many_forms())) {
    return false;
  }
  // Once a bug is known to give gross errors, it is no news that extreme values give others.
  Conditions needs = other.conditions;
  const bool has_telling_cause = !telling_conditions(cause).empty();
  if (has_gross_values(finding) && has_telling_cause) {
    std::erase_if(needs, [&](const Condition& each) {
      return each.is_on_values() && !contains(cause, each);
    });
  }
  if (has_telling_cause) {
    return are_alike(cause, needs, schema) && meets(lead.c, schema, cause) &&
           is_caused_by(cause, judge, lead);
  }
  // With so little to go by, the two must be seen together.
  if (needs != cause || lead.failure.check != finding.failure.check) return false;
  const Case ordinary = with_ordinary_values(lead.c, data_tensors(lead.c, schema), 0);
  return lead.failure.has_many_forms() && Probe(judge, finding.lead()).look(ordinary).fails();
}

// The same wrong thing in a twin tensor, in another dtype, or past a nearby size.
bool is_alternative(const Finding& finding, const Conditions& cause, const Finding& other,
                    const Schema& schema) {
  const Symptom twin{other.failure.check, twin_of(other.failure.part, schema)};
  // Much of what is refused around an accepted invalid case is refused for other reasons.
  if (other.failure.check == Check::accepted_invalid) return finding.is_at(other.failure);
  const bool is_as_bad = has_gross_values(finding) == has_gross_values(other) ||
                         (is_slight(finding.failure) && is_slight(other.failure));
  return (finding.is_at(other.failure) || finding.is_at(twin)) && is_as_bad && !cause.empty() &&
         are_alike(cause, other.conditions, schema);
}

}  // namespace

const Finding* owner_of(const std::deque<Finding>& findings, const Judge& judge, const Lead& lead) {
  return Attribution(findings, judge, lead).owner_of(lead.c, lead.failure);
}

bool is_caused_by(const Conditions& conditions, const Judge& judge, const Lead& lead) {
  const std::deque<Finding> none;
  return Attribution(none, judge, lead).look_without(conditions, lead.c, lead.failure) ==
         Sight::passes;
}

bool absorb(Finding& finding, const Finding& other, const Judge& judge) {
  if (finding.minimal.op != other.minimal.op) return false;
  const Schema& schema = judge.subject_of(other.minimal).schema();
  const std::vector<const Conditions*> causes = finding.causes();
  const auto any_cause = [&](const auto& holds) {
    return std::any_of(causes.begin(), causes.end(),
                       [&](const Conditions* each) { return holds(*each); });
  };
  bool is_form = false;
  bool is_variant = false;
  if (finding.is_plain() && other.is_plain()) {
    is_form = any_cause(
        [&](const Conditions& cause) { return is_another_form(finding, cause, other, judge); });
    is_variant = !is_form && any_cause([&](const Conditions& cause) {
      return is_alternative(finding, cause, other, schema);
    });
  } else if (!finding.is_plain() && !finding.is_known &&
             finding.failure.check == other.failure.check) {
    // What depends on chance or on earlier calls is explained too roughly to tell two bugs apart.
    is_form = !other.recurs;
    is_variant = other.recurs && !other.is_plain() &&
                 finding.circumstances.rate.has_value() == other.circumstances.rate.has_value();
  }
  if (!is_form && (!is_variant || finding.is_known)) return false;
  if (is_variant && other.conditions != finding.conditions)
    add_once(finding.alternatives, other.conditions);
  for (const Symptom& symptom : other.symptoms) add_once(finding.symptoms, symptom);
  return true;
}

}  // namespace opsieve
