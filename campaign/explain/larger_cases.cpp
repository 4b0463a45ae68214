#include "campaign/explain/larger_cases.h"

#include <algorithm>
#include <numeric>
#include <span>

#include "campaign/clock.h"
#include "campaign/triage/attribution.h"
#include "core/features.h"
#include "core/util/lists.h"
#include "properties/edit/edits.h"
#include "properties/edit/undo_condition.h"
#include "properties/edit/vary_feature.h"

namespace opsieve {
namespace {

// More than there are cores, and no multiple of any tile.
constexpr int64_t kFarLarger = 517;
constexpr int64_t kLarger = 12;

class LargerCases {
 public:
  LargerCases(Finding& finding, const Probe& probe, const BugFilter& filter, const Budget& budget)
      : finding_(finding),
        probe_(probe),
        filter_(filter),
        budget_(budget),
        op_(probe.judge().subject_of(finding.minimal).op),
        schema_(op_.schema),
        most_elements_(std::max(kAlwaysAffordable, 4 * finding.input_elements())) {}

  std::optional<Case> run() {
    const Case base =
        finding_.needs_its_values()
            ? finding_.minimal
            : with_ordinary_values(finding_.minimal, data_tensors(finding_.minimal, schema_), 0);
    // A slight error shows in so few elements only by luck.
    if (!finding_.failure.is_slight()) observe(base);
    const Case larger = roomy(base);
    const bool is_larger = observe(larger) && larger.dims != base.dims;
    if (!seen_.empty()) add_once(finding_.symptoms, *seen_.back().verdict.find(finding_.failure));
    if (is_larger) note_extent(seen_.back());
    for (const Feature& feature : size_features(larger, schema_)) {
      const int64_t unit = std::max<int64_t>(unit_of(feature), 1);
      const int64_t size = size_in(larger, schema_, feature);
      // Another residue of the size, and many more blocks with the same one.
      for (const int64_t more : {unit + 1, (kFarLarger / unit + 1) * unit})
        observe(with_size(larger, feature, size + more));
    }
    observe(all_grown(larger));
    const size_t of_own_choices = seen_.size();
    observe_choices(larger);
    note_other_parts();
    observe_other_views(larger);
    // Another choice may bring in a second bug, whose place must not become this one's.
    // Nor do a few cases show a place that holds at every size.
    if (!finding_.needs_its_values() && !budget_.is_spent())
      note_places(std::span(seen_).first(of_own_choices));
    return is_larger ? std::optional(larger) : std::nullopt;
  }

 private:
  struct Observation {
    Case c;
    Verdict verdict;
  };

  Named<OutputSpec> outputs_of(const Case& c) const {
    return op_.outputs(outline(c, schema_, INT64_MAX));
  }

  std::optional<Observation> if_this_bug(const Case& c) const {
    if (budget_.is_spent() || !is_within(c, most_elements_) ||
        !meets(c, schema_, finding_.conditions))
      return std::nullopt;
    ProbeResult probed = probe_.run(c);
    if (!filter_.is_this_bug(c, probed)) return std::nullopt;
    return Observation{c, std::move(probed.verdict)};
  }

  bool observe(const Case& c) {
    std::optional<Observation> observation = if_this_bug(c);
    if (observation) seen_.push_back(std::move(*observation));
    return observation.has_value();
  }

  // An option that adds an output is kept, since another output may need both.
  void observe_choices(Case c) {
    for (const Feature& feature : choice_features(c, schema_)) {
      for (const Case& other : other_choices(c, schema_, feature)) {
        if (observe(other) && outputs_of(other).size() > outputs_of(c).size()) c = other;
      }
    }
  }

  // A kernel that ignores strides reads the wrong elements of a permuted view, and the NaN that
  // fills the gaps of a strided one. Both kinds of damage are then this bug's.
  void observe_other_views(const Case& c) {
    for (const Condition& each : finding_.conditions) {
      if (each.feature.kind != Feature::Kind::layout) continue;
      const size_t rank = c.tensors.at(each.feature.name).shape.size();
      Layout permuted{.order = Shape(rank)};
      std::iota(permuted.order.rbegin(), permuted.order.rend(), 0);
      for (const Layout& layout : {permuted, Layout{.step = Shape(rank, 2)}}) {
        Case other = with_ordinary_values(c, {each.feature.name}, 0);
        other.tensors.at(each.feature.name).layout = layout;
        if (!observe(other)) continue;
        for (const Failure& failure : seen_.back().verdict.failures) {
          if (finding_.is_at(failure)) add_once(finding_.symptoms, failure);
        }
      }
    }
  }

  // The divisor of the conditions on a size: 1 if they have none, and 0 if there are no such.
  int64_t unit_of(const Feature& feature) const {
    int64_t unit = 0;
    for (const Condition& each : finding_.conditions) {
      if (each.feature.has_part(feature))
        unit = std::max(unit, each.is_residue() ? each.number() : 1);
    }
    return unit;
  }

  // A few of everything, and where a residue matters, whole blocks before the tail.
  Case roomy(Case c) const {
    for (const Feature& feature : size_features(c, schema_)) {
      const int64_t own = size_in(c, schema_, feature);
      const int64_t unit = unit_of(feature);
      const int64_t wanted = unit > 1 ? own + 2 * unit + (own < unit / 2 ? unit / 4 : 0)
                                      : own + (unit == 1 || own > 1 ? 8 : 3);
      for (const int64_t size : {wanted, own + 2 * unit}) {
        std::optional<Observation> larger = if_this_bug(with_size(c, feature, size));
        if (!larger) continue;
        c = std::move(larger->c);
        break;
      }
    }
    return c;
  }

  // One size may be held back by another, as the rows in use are by the rows that there are.
  Case all_grown(Case c) const {
    for (const Feature& feature : size_features(c, schema_)) {
      const int64_t unit = std::max<int64_t>(unit_of(feature), 1);
      Case grown =
          with_size(c, feature, size_in(c, schema_, feature) + (kLarger / unit + 1) * unit);
      if (is_within(grown, most_elements_) && meets(grown, schema_, finding_.conditions))
        c = std::move(grown);
    }
    return c;
  }

  void note_extent(const Observation& larger) {
    Failure& failure = finding_.failure;
    // An outline will not do, since a shape may depend on the values of counts.
    const Named<OutputSpec> outputs = make_call(op_, larger.c, INT64_MAX).outputs;
    const OutputSpec* output = outputs.find(failure.part);
    const std::string& extent = larger.verdict.find(failure)->extent;
    if (output == nullptr || extent.empty()) return;
    failure.extent = fmt::format("{} (in a larger {}, of {})", extent, failure.part,
                                 format_shape(output->shape));
  }

  // Whether the symptom comes wherever the bug does, if the case has that output at all.
  bool always_comes(const Symptom& symptom, const Observation& first) const {
    const bool is_an_output = contains(first.verdict.outputs, symptom.part);
    return std::all_of(seen_.begin(), seen_.end(), [&](const Observation& each) {
      return each.verdict.find(symptom) != nullptr ||
             (is_an_output && !contains(each.verdict.outputs, symptom.part));
    });
  }

  // A failure of the same check elsewhere is this bug's if the two come and go together.
  void note_other_parts() {
    for (const Observation& each : seen_) {
      for (const FailingCase& failing : failing_cases_of(each.c, each.verdict, schema_)) {
        if (failing.failure.check == finding_.failure.check && !finding_.is_at(failing.failure) &&
            always_comes(failing.failure, each) &&
            (finding_.conditions.empty() ||
             is_caused_by(finding_.conditions, probe_.judge(), failing))) {
          finding_.symptoms.push_back(failing.failure);
        }
      }
    }
  }

  void note_places(std::span<const Observation> observations) {
    for (const Symptom& symptom : finding_.symptoms) {
      std::vector<Failure> failures;
      for (const Observation& each : observations) {
        if (const Failure* failure = each.verdict.find(symptom)) failures.push_back(*failure);
      }
      for (const Place& place : places_of(failures)) add_once(finding_.places, place);
      std::ranges::copy(failures, std::back_inserter(finding_.larger_failures));
    }
  }

  Finding& finding_;
  const Probe& probe_;
  const BugFilter& filter_;
  const Budget& budget_;
  const Operator& op_;
  const Schema& schema_;
  int64_t most_elements_;
  // The cases that have shown the bug.
  std::vector<Observation> seen_;
};

}  // namespace

std::optional<Case> observe_larger_cases(Finding& finding, const Probe& probe,
                                         const BugFilter& filter, const Budget& budget) {
  return LargerCases(finding, probe, filter, budget).run();
}

}  // namespace opsieve
