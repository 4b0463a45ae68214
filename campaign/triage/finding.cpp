#include "campaign/triage/finding.h"

#include <algorithm>

#include "core/util/lists.h"

namespace opsieve {
namespace {

bool implies(const Condition& a, const Condition& b) {
  if (a.feature != b.feature || a.test != b.test) return false;
  if (!a.is_limit() && a.test != Condition::Test::one_of) return a == b;
  return std::ranges::all_of(a.values, [&](const Value& value) { return b.holds(value); });
}

// Whether every case that meets `narrow` meets `wide`, as far as their spelling tells.
bool implies(const Conditions& narrow, const Conditions& wide) {
  return std::ranges::all_of(wide, [&](const Condition& b) {
    return std::ranges::any_of(narrow, [&](const Condition& a) { return implies(a, b); });
  });
}

}  // namespace

Finding Finding::of(const FailingCase& failing, const Judge& judge) {
  Finding finding{.minimal = failing.c,
                  .failure = failing.failure,
                  .symptoms = {failing.failure},
                  .is_invalid = failing.is_invalid,
                  .operator_file = judge.subject_of(failing.c).schema().file,
                  .device = judge.device().info(),
                  .target = judge.config().target,
                  .version = OPSIEVE_VERSION,
                  .failing_cases = 1};
  finding.original_elements = finding.input_elements();
  return finding;
}

bool Finding::needs_its_values() const {
  return std::any_of(conditions.begin(), conditions.end(),
                     [](const Condition& each) { return each.is_on_values(); });
}

bool Finding::is_at(const Symptom& symptom) const {
  return std::any_of(symptoms.begin(), symptoms.end(),
                     [&](const Symptom& own) { return own.is_at(symptom); });
}

bool Finding::shows(const Symptom& symptom) const {
  return std::any_of(symptoms.begin(), symptoms.end(), [&](const Symptom& own) {
    const auto is_non_finite = [](const Symptom& each) {
      return each.has_many_forms() &&
             is_one_of(each.damage, {DamageKind::nan, DamageKind::infinity, DamageKind::finite});
    };
    // A value that is far off may happen to be 0, and an infinity soon turns into a NaN.
    return own.is_at(symptom) &&
           (own == symptom ||
            (own.damage == DamageKind::far && symptom.damage == DamageKind::zero) ||
            (is_non_finite(own) && is_non_finite(symptom)));
  });
}

bool Finding::has_place_for(const Failure& other) const {
  return std::all_of(places.begin(), places.end(),
                     [&](const Place& place) { return place.admits(other); });
}

std::vector<const Conditions*> Finding::causes() const {
  std::vector<const Conditions*> all = {&conditions};
  for (const Conditions& alternative : alternatives) all.push_back(&alternative);
  return all;
}

void Finding::add_form(const Finding& other) {
  for (const Symptom& symptom : other.symptoms) add_once(symptoms, symptom);
  bool has_grown = false;
  for (const Conditions* cause : other.causes()) {
    const auto covers_it = [&](const Conditions* own) { return implies(*cause, *own); };
    if (std::ranges::any_of(causes(), covers_it)) continue;
    std::erase_if(alternatives, [&](const Conditions& own) { return implies(own, *cause); });
    (implies(conditions, *cause) ? conditions : alternatives.emplace_back()) = *cause;
    has_grown = true;
  }
  if (!has_grown || !other.is_plain()) return;
  other_cases.push_back(other.minimal);
  other_cases.insert(other_cases.end(), other.other_cases.begin(), other.other_cases.end());
}

int64_t Finding::input_elements() const {
  return opsieve::input_elements(shapes_of(minimal, INT64_MAX));
}

}  // namespace opsieve
