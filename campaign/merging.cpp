#include "campaign/merging.h"

#include <algorithm>

#include "campaign/grouping.h"
#include "campaign/likeness.h"
#include "campaign/undoing.h"
#include "campaign/variations.h"
#include "core/lists.h"

namespace opsieve {
namespace {

bool has_gross_values(const Finding& finding) {
  return std::any_of(finding.symptoms.begin(), finding.symptoms.end(), [](const Symptom& each) {
    return each.has_many_forms() && each.damage != kSlightDamage;
  });
}

// What a condition on values points to. What overflows becomes an infinity, so one bug mostly shows
// with both.
enum class Hazard : uint8_t { unknown, comparison, overflow, underflow };

Hazard hazard_of(const Condition& on_values) {
  const std::string kind = format_value(on_values.values.front());
  if (kind == "boundary") return Hazard::comparison;
  if (is_one_of(kind, {"large", "non-finite"})) return Hazard::overflow;
  return is_one_of(kind, {"tiny", "zero"}) ? Hazard::underflow : Hazard::unknown;
}

// A wrong comparison is no overflow, though each may end in a NaN.
bool are_at_odds(Hazard a, Hazard b) {
  return a != b && a != Hazard::unknown && b != Hazard::unknown;
}

// It reads poison or writes a guard band, which in a larger case may be a crash.
bool strays_in_memory(const Finding& finding) {
  return std::any_of(finding.symptoms.begin(), finding.symptoms.end(), [&](const Symptom& each) {
    return each.check == Check::overrun || (each.damage == "nan" && !finding.needs_its_values());
  });
}

bool may_be_one_stray_access(const Finding& a, const Finding& b) {
  if (a.failure.check == Check::crash && b.failure.check == Check::crash) return a.shows(b.failure);
  return (a.failure.check == Check::crash && strays_in_memory(b)) ||
         (b.failure.check == Check::crash && strays_in_memory(a));
}

// One of an earlier finding's sets of conditions, beside a new finding.
class Pair {
 public:
  // Without a judge, what the two explanations say stands in for further calls.
  Pair(const Finding& finding, const Conditions& cause, const Finding& other, const Schema& schema,
       const Judge* judge)
      : finding_(finding), cause_(cause), other_(other), judge_(judge), schema_(schema) {}

  // The other's case has this cause, and needs nothing more that matters.
  bool is_another_form() const {
    if (finding_.is_known && !finding_.is_at(other_.failure)) return false;
    if (finding_.is_known && !other_.failure.has_many_forms() && !finding_.shows(other_.failure))
      return false;
    if (!meets(other_.minimal, schema_, cause_)) return false;
    if (finding_.shows(other_.failure) && adds_nothing_specific()) return has_cause(cause_, other_);
    Conditions needs = other_.conditions;
    std::erase_if(needs, [&](const Condition& each) {
      return is_on_magnitudes(each) && !contains(cause_, each);
    });
    if (!telling_conditions(cause_).empty())
      return are_alike(cause_, needs, schema_) && has_cause(cause_, other_);
    // With so little to go by, the two must be seen together.
    if (judge_ == nullptr) return needs == cause_ && finding_.shows(other_.failure);
    const Case ordinary =
        with_ordinary_values(other_.minimal, data_tensors(other_.minimal, schema_), 0);
    return needs == cause_ && other_.failure.has_many_forms() &&
           finding_.failure.has_many_forms() &&
           Probe(*judge_, finding_.lead()).look(ordinary).fails();
  }

  bool is_alternative() const {
    // Much of what is refused around an accepted invalid case is refused for other reasons.
    if (other_.failure.check == Check::accepted_invalid ||
        finding_.failure.check == Check::accepted_invalid) {
      return finding_.is_at(other_.failure);
    }
    if (other_.is_invalid != finding_.is_invalid) return false;
    if (share_a_specific_condition(cause_, other_.conditions, schema_)) return true;
    if (may_be_one_stray_access(finding_, other_) &&
        differ_only_in_scale(cause_, other_.conditions, schema_))
      return true;
    const Symptom twin{other_.failure.check, twin_of(other_.failure.part, schema_)};
    const bool is_same_place = finding_.is_at(other_.failure) || finding_.is_at(twin);
    if (need_like_values(is_same_place)) return true;
    if (!is_same_place) return are_cured_together();
    const bool is_as_bad = has_gross_values(finding_) == has_gross_values(other_) ||
                           finding_.failure.damage == other_.failure.damage;
    const bool is_wider = !other_.conditions.empty() &&
                          meets(finding_.minimal, schema_, other_.conditions) &&
                          has_cause(other_.conditions, finding_);
    return is_as_bad && !cause_.empty() &&
           (is_wider || are_alike(cause_, other_.conditions, schema_) ||
            both_need_an_empty_group(cause_, other_.conditions) ||
            share_a_moving_threshold(cause_, other_.conditions, schema_));
  }

 private:
  bool has_cause(const Conditions& conditions, const Finding& of) const {
    if (judge_ == nullptr) return are_among(conditions, of.conditions, schema_);
    return conditions.empty() || is_caused_by(conditions, *judge_, of.lead());
  }

  bool adds_nothing_specific() const {
    const Conditions specific = specific_conditions(other_.conditions);
    return std::all_of(specific.begin(), specific.end(), [&](const Condition& each) {
      return share_a_specific_condition(cause_, {each}, schema_);
    });
  }

  // How large an error is depends on the values, and on attributes such as an epsilon. Only a bug
  // that is known to give gross errors is given the benefit of the values.
  bool is_on_magnitudes(const Condition& condition) const {
    if (condition.is_on_values())
      return has_gross_values(finding_) && !telling_conditions(cause_).empty();
    const AttributeArgument* attribute = schema_.attribute(condition.feature);
    return attribute != nullptr && attribute->type == AttributeArgument::Type::real &&
           !is_none(attribute->default_value);
  }

  // An overflow can be reached through any input.
  bool need_like_values(bool is_same_place) const {
    for (const Condition& one : cause_) {
      for (const Condition& other : other_.conditions) {
        if (!one.is_on_values() || !other.is_on_values()) continue;
        const Hazard hazard = hazard_of(one);
        if (are_at_odds(hazard, hazard_of(other))) continue;
        if (is_same_place && hazard == Hazard::overflow && hazard == hazard_of(other)) return true;
        if (is_same_place
                ? one.values == other.values || contains(finding_.symptoms, other_.failure)
                : one == other)
          return true;
      }
    }
    return false;
  }

  // The other's case also fails as this finding does, and stops once its own conditions are undone.
  bool are_cured_together() const {
    if (other_.conditions.empty() || !meets(other_.minimal, schema_, cause_)) return false;
    if (judge_ == nullptr) return other_.is_at(finding_.failure) && has_cause(cause_, other_);
    const Verdict verdict = Probe(*judge_, other_.lead()).look(other_.minimal).verdict;
    const std::vector<Lead> leads = leads_of(other_.minimal, verdict, schema_);
    return std::any_of(leads.begin(), leads.end(), [&](const Lead& lead) {
      return finding_.shows(lead.failure) && is_caused_by(other_.conditions, *judge_, lead) &&
             (cause_.empty() || is_caused_by(cause_, *judge_, lead));
    });
  }

  const Finding& finding_;
  const Conditions& cause_;
  const Finding& other_;
  const Judge* judge_;
  const Schema& schema_;
};

}  // namespace

bool absorb(Finding& finding, const Finding& other, const Schema& schema, const Judge* judge) {
  if (finding.minimal.op != other.minimal.op) return false;
  const std::vector<const Conditions*> causes = finding.causes();
  const auto for_any_cause = [&](bool (Pair::*holds)() const) {
    return std::any_of(causes.begin(), causes.end(), [&](const Conditions* cause) {
      return (Pair(finding, *cause, other, schema, judge).*holds)();
    });
  };
  bool is_form = false;
  bool is_alternative = false;
  if (finding.is_plain() && other.is_plain()) {
    is_form = for_any_cause(&Pair::is_another_form);
    is_alternative = !is_form && !finding.is_known && for_any_cause(&Pair::is_alternative);
  } else if (!finding.is_plain() && !finding.is_known &&
             finding.failure.check == other.failure.check) {
    // What depends on chance or on earlier calls is explained too roughly to tell two bugs apart.
    is_form = !other.recurs;
    is_alternative = other.recurs && !other.is_plain() &&
                     finding.circumstances.rate.has_value() == other.circumstances.rate.has_value();
  }
  if (!is_form && !is_alternative) return false;
  if (is_alternative && other.conditions != finding.conditions)
    add_once(finding.alternatives, other.conditions);
  for (const Symptom& symptom : other.symptoms) {
    if (!finding.is_known || finding.is_at(symptom)) add_once(finding.symptoms, symptom);
  }
  return true;
}

}  // namespace opsieve
