#include "campaign/triage/investigate.h"

#include <algorithm>

#include "campaign/explain/explain.h"
#include "campaign/explain/larger_cases.h"
#include "campaign/explain/remarks.h"
#include "campaign/shrink/shrink.h"
#include "campaign/triage/bug_filter.h"
#include "campaign/triage/recurrence.h"
#include "core/util/lists.h"
#include "properties/edit/edits.h"
#include "properties/edit/undo_condition.h"
#include "properties/edit/vary_feature.h"

namespace opsieve {
namespace {

// Each probe of a hang is a wait, so a hang gets this share of the time.
constexpr double kShareForAHang = 0.25;
// Grouping needs them even with no time to shrink. Only those of a large finding take so long.
constexpr double kLeastSecondsForLargerCases = 10;

class Investigation {
 public:
  Investigation(const Judge& judge, const FailingCase& failing, const std::deque<Finding>& earlier,
                double seconds)
      : judge_(judge),
        schema_(judge.subject_of(failing.c).schema()),
        seconds_(seconds * (failing.failure.check == Check::timeout ? kShareForAHang : 1)),
        failing_(failing),
        probe_(judge, failing),
        finding_(Finding::of(failing, judge)),
        filter_(finding_, probe_, failing_, earlier) {
    finding_.minimal.note.clear();
  }

  Finding run(const std::vector<Case>& history) && {
    // Even with no time to shrink, a finding must replay.
    const Budget for_recurring(std::max(seconds_, 2.0));
    std::optional<Recurrence> recurrence =
        find_recurrence(probe_, finding_.minimal, history, for_recurring);
    if (!recurrence) {
      finding_.recurs = false;
      finding_.remarks.emplace_back(interrupted ? "the run was interrupted before this was shrunk"
                                                : "it did not fail again, alone, after other calls "
                                                  "or when repeated, so it is not shrunk");
      return std::move(finding_);
    }
    probe_ = std::move(recurrence->probe);
    finding_.circumstances = probe_.circumstances(finding_.minimal);
    shrink_it(recurrence->relation.empty());
    explain_it();
    const Budget for_larger_cases(std::max(seconds_ / 2, kLeastSecondsForLargerCases));
    std::optional<Case> larger;
    if (finding_.is_plain() && finding_.failure.check != Check::timeout)
      larger = observe_larger_cases(finding_, probe_, filter_, for_larger_cases);
    drop_idle_axes();
    empty_the_groups();
    settle_circumstances(recurrence->relation);
    count_wrong_elements();
    add_remarks(finding_, judge_, {failing_.c, larger.value_or(failing_.c)});
    if (larger && !for_larger_cases.is_spent() && !finding_.measurements.empty() &&
        finding_.failure.check != Check::overrun) {
      if (std::optional<Measurement> second = measure(judge_, *larger, finding_.failure, {}))
        finding_.measurements.push_back(std::move(*second));
    }
    return std::move(finding_);
  }

 private:
  void shrink_it(bool has_own_earlier_calls) {
    const Budget budget(seconds_);
    filter_.counts_slight = finding_.failure.is_slight();
    probe_.expected_failures = kFailuresToShrink;
    const Case original = filter_.clear_of_earlier(finding_.minimal);
    const std::vector<const Conditions*> avoided = filter_.earlier_causes_absent_from(original);
    const auto fails = [&](const Case& c) {
      const auto is_met = [&](const Conditions* cause) { return meets(c, schema_, *cause); };
      return std::ranges::none_of(avoided, is_met) && filter_.may_be_minimal(c, probe_.run(c));
    };
    const bool is_a_hang = finding_.failure.check == Check::timeout;
    const ShrinkJob job{schema_,  fails, budget, filter_.values_matter(), &finding_.shrinking,
                        is_a_hang};
    finding_.minimal = shrink(original, job);
    // A hang has been tried on a fresh device already, since its worker was replaced.
    const Probe fresh = probe_.in({std::vector<Case>()});
    if (finding_.is_plain() && !is_a_hang && !interrupted && !fresh.run(finding_.minimal).fails()) {
      // It went astray after what the earlier tries left in the device.
      probe_ = fresh;
      finding_.minimal = shrink(original, job);
    }
    if (std::optional<Case> worse = find_gross_form(budget))
      finding_.minimal = shrink(*worse, {schema_, fails, budget, true, &finding_.shrinking});
    if (has_own_earlier_calls && finding_.circumstances.earlier_calls) shrink_earlier_calls(budget);
    if (budget.is_spent()) {
      finding_.was_cut_short = true;
      finding_.remarks.emplace_back(
          "shrinking was cut short: `opsieve minimize` goes on from here");
    }
  }

  // A narrow accumulator is mostly one step off, which reads as a rounding. With values that cancel
  // it is far off. This gives the minimal case with such values, and makes its failure the one to
  // keep.
  std::optional<Case> find_gross_form(const Budget& budget) {
    if (!filter_.counts_slight || !finding_.is_plain()) return std::nullopt;
    const Case& minimal = finding_.minimal;
    const uint32_t seeds = kSamplesOfSeverity.for_size(finding_.input_elements());
    std::optional<Case> worst;
    Failure failure;
    int slight = 0;
    int gross = 0;
    for (uint32_t seed = 0; seed < seeds && !budget.is_spent(); ++seed) {
      Case c = with_ordinary_values(minimal, data_tensors(minimal, schema_), seed);
      const ProbeResult probed = probe_.run(c);
      if (!probed.fails()) continue;
      ++(probed.fails_grossly() ? gross : slight);
      if (!probed.fails_grossly() || probed.failure.relative_error <= failure.relative_error ||
          filter_.is_earlier(c, probed))
        continue;
      worst = std::move(c);
      failure = probed.failure;
    }
    // Errors that are mostly gross are another bug's.
    if (!worst || gross >= slight) return std::nullopt;
    failing_.failure = std::move(failure);
    return worst;
  }

  void shrink_earlier_calls(const Budget& budget) {
    for (Case& call : *finding_.circumstances.earlier_calls) {
      const auto still_causes_it = [&](const Case& candidate) {
        call = candidate;
        return probe_.in(finding_.circumstances).run(finding_.minimal).fails();
      };
      Case smallest = shrink(call, {judge_.subject_of(call).schema(), still_causes_it, budget});
      call = std::move(smallest);
    }
    probe_ = probe_.in(finding_.circumstances);
  }

  // A narrow accumulator is mostly a little off, and far off where terms cancel. A bug that is
  // never both with ordinary values has only the form that it was found in.
  void learn_severity(const Budget& budget) {
    if (!finding_.failure.has_many_forms() || !filter_.values_matter()) return;
    const uint32_t most = kSamplesOfSeverity.for_size(finding_.input_elements());
    std::vector<Symptom> forms;
    uint32_t gross = 0;
    uint32_t slight = 0;
    for (uint32_t seed = 0; seed < most && gross < slight + 4 && !budget.is_spent(); ++seed) {
      const Case c =
          with_ordinary_values(finding_.minimal, data_tensors(finding_.minimal, schema_), seed);
      const ProbeResult probed = probe_.run(c);
      if (!probed.fails() || (!contains(forms, probed.failure) && filter_.is_earlier(c, probed)))
        continue;
      ++(probed.fails_grossly() ? gross : slight);
      add_once(forms, probed.failure);
      if (gross > 0 && slight >= gross + 4) break;
    }
    if (gross == 0) return;
    filter_.counts_slight = slight > gross;
    for (const Symptom& form : forms) {
      if (filter_.counts_slight || !form.is_slight()) add_once(finding_.symptoms, form);
    }
  }

  // The conditions were found around `explained`. The minimal case must meet them, and if it had
  // two causes it must lose the other.
  void fit_to_conditions(const Case& explained, bool had_two_causes, const Budget& budget) {
    const auto fits = [&](const Case& c) {
      const auto is_needed_here = [&](const Condition& each) {
        return filter_.is_needed(each, c, budget);
      };
      return meets(c, schema_, finding_.conditions) && filter_.may_be_minimal(c, probe_.run(c)) &&
             (!had_two_causes || std::ranges::all_of(finding_.conditions, is_needed_here));
    };
    if (is_within(explained, finding_.input_elements()) && fits(explained)) {
      finding_.minimal = explained;
      return;
    }
    const bool meets_them = meets(finding_.minimal, schema_, finding_.conditions);
    if (meets_them && (!had_two_causes || fits(finding_.minimal))) return;
    // With its own values, its error may be too small to keep.
    const std::vector<Case> starts = filter_.with_all_values(explained);
    const auto start = std::ranges::find_if(starts, fits);
    if (meets_them && start == starts.end()) return;
    finding_.minimal =
        shrink(start != starts.end() ? *start : explained,
               {schema_, fits, budget, filter_.values_matter(), &finding_.shrinking});
  }

  void explain_it() {
    const Budget budget(seconds_);
    probe_.expected_failures = kFailuresToExplain;
    note_failure();
    filter_.counts_slight = finding_.failure.is_slight();
    finding_.symptoms = {finding_.failure};
    learn_severity(budget);

    const Case clear = filter_.clear_of_earlier(finding_.minimal);
    Explanation explanation = explain(
        clear, schema_, [this](const Case& c) { return filter_.status_of(c); },
        filter_.values_matter(), budget);
    finding_.conditions = std::move(explanation.conditions);
    fit_to_conditions(explanation.with_one_cause.value_or(clear),
                      explanation.with_one_cause.has_value(), budget);
    // A longer sum hides a slight error that is still there, and drowns the values that matter.
    const bool drowns = filter_.counts_slight || finding_.needs_its_values();
    const Budget to_confirm(seconds_ / 2);
    for (const Condition& each : Conditions(finding_.conditions)) {
      if ((drowns && each.test == Condition::Test::at_most && each.number() > 0) ||
          !filter_.is_needed(each, finding_.minimal, to_confirm)) {
        std::erase(finding_.conditions, each);
      }
    }
    note_failure();
    add_once(finding_.symptoms, finding_.failure);
    if (budget.is_spent()) {
      finding_.was_cut_short = true;
      finding_.remarks.emplace_back("explaining was cut short: it may have more conditions");
    }
  }

  // The evidence must be the minimal case's. That of a hang names no size, and the first waited
  // longest.
  void note_failure() {
    if (finding_.failure.check == Check::timeout) return;
    const ProbeResult probed = probe_.run(finding_.minimal);
    if (probed.fails()) finding_.failure = probed.failure;
    validity_ = probed.verdict.ruling.validity;
  }

  // A probe stops counting early in a large case.
  void count_wrong_elements() {
    Failure& failure = finding_.failure;
    if (!failure.has_many_forms() || failure.wrong_elements > 0 || interrupted) return;
    const Verdict verdict = judge_in(finding_.circumstances, judge_, finding_.minimal, {});
    const Failure* counted = verdict.find(failure);
    if (counted == nullptr) return;
    failure.evidence = counted->evidence;
    if (failure.extent.empty()) failure.extent = counted->extent;
  }

  void drop_idle_axes() {
    const std::vector<std::string> idle = idle_axes(finding_.minimal, schema_);
    // All at once first: a middle axis may fail as a lone one does, where a first or last passes.
    std::vector<std::vector<std::string>> sets = {idle};
    for (const std::string& one : idle) sets.push_back({one});
    for (const std::vector<std::string>& axes : sets) {
      if (axes.empty() || !finding_.minimal.dims.contains(axes.front()) || interrupted) continue;
      take_if_it_fails(tidied(without_axes(finding_.minimal, schema_, axes)));
    }
  }

  // Not while shrinking, since an empty tensor has bugs of its own and leaves nothing to vary.
  void empty_the_groups() {
    for (const Feature& feature : size_features(finding_.minimal, schema_)) {
      if (feature.is_count(Statistic::max) && !interrupted && finding_.input_elements() > 4)
        take_if_it_fails(with_size(finding_.minimal, feature, 0));
    }
  }

  void take_if_it_fails(Case lower) {
    if (!is_within(lower, INT64_MAX) || !meets(lower, schema_, finding_.conditions)) return;
    const ProbeResult probed = probe_.run(lower);
    if (!filter_.may_be_minimal(lower, probed) || probed.verdict.ruling.validity > validity_)
      return;
    finding_.minimal = std::move(lower);
    if (finding_.failure.check != Check::timeout)
      finding_.failure.evidence = probed.failure.evidence;
  }

  // Another output that is wrong in the same call, and right on a fresh device, is this bug's.
  void note_other_parts() {
    for (const Case& c : {finding_.minimal, failing_.c}) {
      for (const FailingCase& other : failing_cases_of(c, probe_.run(c).verdict, schema_)) {
        if (other.failure.check == finding_.failure.check && !finding_.shows(other.failure) &&
            Probe(judge_, other).in({std::vector<Case>()}).run(c).status == ProbeStatus::passes) {
          finding_.symptoms.push_back(other.failure);
        }
      }
    }
  }

  void settle_circumstances(const std::string& relation) {
    if (finding_.is_plain()) return;
    Circumstances& needs = finding_.circumstances = probe_.circumstances(finding_.minimal);
    note_other_parts();
    if (!relation.empty()) finding_.remarks.push_back("the earlier call is " + relation);
    if (!needs.rate) return;
    needs.rate = measure_rate(probe_, finding_.minimal, Budget(seconds_ / 4)).value_or(*needs.rate);
  }

  const Judge& judge_;
  const Schema& schema_;
  double seconds_;
  FailingCase failing_;
  Probe probe_;
  Finding finding_;
  BugFilter filter_;
  // Of the minimal case. An axis is kept if removing it would leave the documented shapes.
  Validity validity_ = Validity::documented;
};

}  // namespace

Finding investigate(const Judge& judge, const FailingCase& failing,
                    const std::vector<Case>& history, const std::deque<Finding>& earlier,
                    double seconds) {
  return Investigation(judge, failing, earlier, seconds).run(history);
}

}  // namespace opsieve
