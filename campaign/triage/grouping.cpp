#include "campaign/triage/grouping.h"

#include <algorithm>
#include <set>

#include "campaign/triage/recurrence.h"
#include "core/features.h"
#include "core/util/lists.h"
#include "properties/edit/edits.h"
#include "properties/edit/undo_condition.h"
#include "properties/edit/vary_feature.h"

namespace opsieve {
namespace {

using Kind = Feature::Kind;
using Test = Condition::Test;

// Undoing a lower threshold, such as "more than one row", cures nearly any bug.
constexpr int64_t kLeastTellingThreshold = 8;
// The options of a call move one limit of a kernel by up to this factor, as f16 and f32 do.
constexpr int64_t kSizeFactor = 4;
// Cases with no more input elements than this are all of a size.
constexpr int64_t kSmallCase = 64;

// What a condition says about the cause of a bug. `mild` ones, such as a dtype or an option, hold
// of many unrelated bugs.
enum class Cause : uint8_t { mild, threshold, residue, empty, view, values };

Cause cause_of(const Condition& condition, const Finding& finding, const Schema& schema) {
  const Feature& feature = condition.feature;
  if (condition.is_on_values()) return Cause::values;
  if (is_one_of(feature.kind, {Kind::layout, Kind::offset})) return Cause::view;
  // Hostile values that just show an error at one size may not show it at the next.
  if (contains(choice_features(finding.minimal, schema), feature) || finding.needs_its_values())
    return Cause::mild;
  if (condition.is_residue() || contains(condition.values, Value(std::string(kPowerOfTwo))))
    return Cause::residue;
  if (feature.kind == Kind::difference) return Cause::threshold;
  if (condition.test == Test::at_least)
    return condition.number() >= kLeastTellingThreshold ? Cause::threshold : Cause::mild;
  return condition.values == std::vector<Value>{int64_t{0}} ? Cause::empty : Cause::mild;
}

bool has_same_circumstances(const Finding& a, const Finding& b) {
  return a.minimal.op == b.minimal.op && a.recurs == b.recurs &&
         a.circumstances.rate.has_value() == b.circumstances.rate.has_value() &&
         a.circumstances.earlier_calls.has_value() == b.circumstances.earlier_calls.has_value();
}

bool has_same_symptom(const Finding& a, const Finding& b) {
  return a.shows(b.failure) || b.shows(a.failure);
}

bool has_same_place(const Finding& earlier, const Finding& found) {
  const auto keeps_to_an_end = [](const Finding& finding) {
    return std::ranges::any_of(
        finding.places, [](const Place& place) { return place.rule != Place::Rule::not_first; });
  };
  return keeps_to_an_end(earlier) == keeps_to_an_end(found) &&
         earlier.has_place_for(found.failure) &&
         std::ranges::all_of(found.larger_failures,
                             [&](const Failure& each) { return earlier.has_place_for(each); });
}

// Undoes the conditions of each finding in the minimal case of the other.
class Experiment {
 public:
  Experiment(const Finding& a, const Finding& b, const Judge& judge)
      : a_(a), b_(b), judge_(judge), schema_(judge.subject_of(a.minimal).schema()) {}

  bool has_same_cure() const {
    std::set<Cause> named;
    std::set<Cause> shared;
    for (const auto& [own, other] : {std::pair{&a_, &b_}, {&b_, &a_}}) {
      for (const Conditions* conditions : own->causes()) {
        for (const Condition& condition : *conditions) {
          const Cause cause = cause_of(condition, *own, schema_);
          if (cause == Cause::mild || shared.contains(cause)) continue;
          named.insert(cause);
          if (cures(condition, cause, *other)) shared.insert(cause);
        }
      }
    }
    // A fresh device cures both, or a second try does.
    const bool is_fickle = !a_.is_plain();
    if (named.empty() && !is_fickle)
      return cures_all(a_.conditions, b_) || cures_all(b_.conditions, a_);
    // The two are of a size, so a threshold that only one of them names is no cause of its own.
    named.erase(Cause::threshold);
    return (is_fickle || !shared.empty()) && std::ranges::includes(shared, named);
  }

 private:
  // Whether the change that undoes the condition cures the finding.
  bool cures(const Condition& condition, Cause cause, const Finding& finding) const {
    std::vector<Condition> spellings = {condition};
    if (cause == Cause::values) {
      // One overflow may come of a large x or of a large scale.
      for (const std::string& tensor : data_tensors(finding.minimal, schema_))
        add_once(spellings, {{tensor, Kind::values}, condition.test, condition.values});
    } else if (cause == Cause::empty && condition.feature.kind == Kind::name) {
      // A tensor is empty whichever of its axes is.
      for (const auto& [dim, size] : finding.minimal.dims)
        add_once(spellings, {dim, condition.test, condition.values});
    }
    return std::ranges::any_of(spellings,
                               [&](const Condition& each) { return cures_all({each}, finding); });
  }

  bool cures_all(const Conditions& conditions, const Finding& finding) const {
    if (!meets(finding.minimal, schema_, conditions)) return false;
    const Probe probe = Probe(judge_, finding.failing()).in(finding.circumstances);
    return std::ranges::all_of(conditions, [&](const Condition& condition) {
      for (const Case& undone : undoings(finding.minimal, schema_, condition)) {
        const ProbeStatus status = probe.run(undone).status;
        if (status != ProbeStatus::inconclusive) return status == ProbeStatus::passes;
      }
      return false;
    });
  }

  const Finding& a_;
  const Finding& b_;
  const Judge& judge_;
  const Schema& schema_;
};

// Two caches may each be stale, but not after the same earlier call.
bool fails_after_same_call(const Finding& model, const Finding& other, const Judge& judge) {
  const std::optional<Relation> relation =
      relation_in(model.circumstances, model.minimal, judge.subject_of(model.minimal).schema());
  return !relation || after(*relation, Probe(judge, other.failing())).run(other.minimal).fails();
}

// A size that no condition names may be large only to keep clear of an earlier finding.
int64_t elements_needed(const Finding& finding, const Schema& schema) {
  Case c = finding.minimal;
  for (const Feature& size : size_features(c, schema)) {
    const auto names_it = [&](const Condition& each) { return each.feature.has_part(size); };
    if (std::ranges::any_of(finding.conditions, names_it) || finding.was_cut_short) continue;
    if (Case lower = with_size(c, size, 1); is_within(lower, INT64_MAX)) c = std::move(lower);
  }
  return input_elements(shapes_of(c, INT64_MAX));
}

bool are_of_a_size(const Finding& earlier, const Finding& found, const Schema& schema) {
  const int64_t least = std::max(elements_needed(found, schema), kSmallCase);
  const int64_t most = std::max(found.input_elements(), kSmallCase);
  const auto is_near = [&](const Case& c) {
    const int64_t other = std::max(input_elements(shapes_of(c, INT64_MAX)), kSmallCase);
    return least <= kSizeFactor * other && other <= kSizeFactor * most;
  };
  return is_near(earlier.minimal) || std::ranges::any_of(earlier.other_cases, is_near);
}

}  // namespace

bool are_one_bug(const Finding& earlier, const Finding& found, const Judge& judge) {
  if (!has_same_circumstances(earlier, found) || !has_same_symptom(earlier, found)) return false;
  if (!has_same_place(earlier, found)) return false;
  if (!fails_after_same_call(earlier, found, judge) &&
      !fails_after_same_call(found, earlier, judge))
    return false;
  // The part of such a failure is the rule that the call breaks, and keeping that rule cures both.
  if (found.failure.check == Check::accepted_invalid) return true;
  const Schema& schema = judge.subject_of(found.minimal).schema();
  return std::ranges::is_permutation(earlier.conditions, found.conditions) ||
         ((are_of_a_size(earlier, found, schema) || found.needs_its_values()) &&
          Experiment(earlier, found, judge).has_same_cure());
}

bool have_same_explanation(const Finding& a, const Finding& b) {
  return has_same_circumstances(a, b) && has_same_symptom(a, b) &&
         std::ranges::is_permutation(a.places, b.places) &&
         std::ranges::is_permutation(a.conditions, b.conditions);
}

bool look_alike(const Finding& a, const Finding& b) {
  if (a.minimal.op != b.minimal.op) return false;
  const bool is_same_part = a.is_at(b.failure) || b.is_at(a.failure);
  if (is_same_part && (a.conditions.empty() || b.conditions.empty() || !a.is_plain()))
    return a.is_plain() == b.is_plain();
  for (const Condition& one : a.conditions) {
    for (const Condition& other : b.conditions) {
      const bool is_same_test =
          one.test == other.test && one.feature.parts().front() == other.feature.parts().front();
      const bool are_views = one.feature.kind == Kind::layout && other.feature.kind == Kind::layout;
      if (are_views || (is_same_part ? is_same_test : one == other)) return true;
    }
  }
  return false;
}

}  // namespace opsieve
