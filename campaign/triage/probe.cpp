#include "campaign/triage/probe.h"

#include <algorithm>

#include "campaign/clock.h"
#include "core/util/error.h"
#include "core/util/lists.h"
#include "properties/edit/name_dimensions.h"
#include "properties/generate/breaking.h"

namespace opsieve {
namespace {

using Result = Verdict::Result;

// Repeats are made in runs of this many, so that Ctrl-C is heard between them.
constexpr int64_t kRepeatsAtOnce = 64;

// As a generator spoils one. If the case still has a meaning, its dimensions do not say what it is.
bool has_broken_extent(const Case& c) {
  return std::any_of(c.tensors.begin(), c.tensors.end(), [](const auto& entry) {
    return std::any_of(entry.second.shape.begin(), entry.second.shape.end(), is_broken_extent);
  });
}

// Conditions go by the names of dimensions, which a written case may lack. An extent such as D+1
// that is still there afterwards is the schema's own.
Case with_true_names(const Case& c, const Schema& schema) {
  if (c.dims.empty()) return with_schema_dims(c, schema);
  if (!has_broken_extent(c)) return c;
  const Case renamed = with_schema_dims(c, schema);
  return has_broken_extent(renamed) ? c : renamed;
}

}  // namespace

void make_earlier_calls(const Circumstances& circumstances, const Judge& judge) {
  if (!circumstances.earlier_calls) return;
  judge.device().restart();
  // Only their effect on the device matters. A second poison or guard would be a further call.
  const Judge unheeding = judge.skipping(Check::value);
  for (const Case& earlier : *circumstances.earlier_calls) unheeding.judge(earlier, {});
}

Verdict judge_in(const Circumstances& circumstances, const Judge& judge, const Case& c,
                 Extras extras, int64_t expected_failures) {
  make_earlier_calls(circumstances, judge);
  if (circumstances.earlier_calls && extras.guard == Extras::Guard::both)
    extras.guard = Extras::Guard::page;
  Verdict verdict = judge.judge(c, extras);
  int64_t calls = circumstances.rate ? circumstances.rate->calls_for(expected_failures) : 0;
  for (; calls > 0 && verdict.result == Result::passed && !interrupted; calls -= kRepeatsAtOnce) {
    extras.repeats = std::min(calls, kRepeatsAtOnce);
    verdict = judge.judge(c, extras);
  }
  return verdict;
}

std::vector<FailingCase> failing_cases_of(const Case& c, const Verdict& verdict,
                                          const Schema& schema) {
  std::vector<FailingCase> cases;
  cases.reserve(verdict.failures.size());
  for (const Failure& failure : verdict.failures) {
    const bool is_invalid = verdict.ruling.validity == Validity::meaningless;
    const Case seen = verdict.culprit ? with_named_dims(*verdict.culprit, schema) : c;
    cases.push_back({is_invalid && !verdict.culprit ? seen : with_true_names(seen, schema), failure,
                     is_invalid});
  }
  return cases;
}

// A valid case must not turn into an invalid one, which a device may crash on for other reasons.
Probe::Probe(const Judge& judge, const FailingCase& failing)
    : judge_((failing.is_invalid ? judge : judge.skipping(Check::accepted_invalid)).in_a_hurry()),
      symptom_(failing.failure) {}

Probe Probe::in(Circumstances fixed) const {
  Probe other = *this;
  other.circumstances = [fixed = std::move(fixed)](const Case&) { return fixed; };
  return other;
}

ProbeResult Probe::run(const Case& c) const {
  ProbeResult probed;
  try {
    probed.verdict = judge_in(circumstances(c), judge_, c,
                              Extras::to_see(judge_.subject_of(c), symptom_), expected_failures);
  } catch (const InputError&) {
    return probed;
  }
  if (probed.verdict.culprit) return probed;
  const Failure* failure = probed.verdict.find(symptom_);
  if (failure == nullptr) {
    if (is_cured(probed.verdict)) probed.status = ProbeStatus::passes;
  } else if (*failure == symptom_ || (failure->has_many_forms() && symptom_.has_many_forms())) {
    probed.status = ProbeStatus::fails;
    probed.failure = *failure;
  }
  return probed;
}

// Whether the check was made, and held.
bool Probe::is_cured(const Verdict& verdict) const {
  const bool has_answered = !verdict.outputs.empty();
  switch (symptom_.check) {
    case Check::accepted_invalid: return verdict.result == Result::rejected;
    case Check::refused_valid:
      return has_answered && verdict.ruling.validity == Validity::documented;
    case Check::crash:
    case Check::sanitizer:
    case Check::timeout: return has_answered || verdict.result == Result::rejected;
    case Check::invariant: return contains(verdict.invariants, symptom_.part);
    case Check::overrun:
    case Check::input_changed: return has_answered;
    default: break;
  }
  // An element is either wrong or unwritten, so the one may hide the other.
  const Check rival = symptom_.check == Check::value ? Check::unwritten : Check::value;
  const auto is_the_part = [&](const std::string& output) {
    return symptom_.part == output || symptom_.part == returned_name(output);
  };
  return std::any_of(verdict.outputs.begin(), verdict.outputs.end(), is_the_part) &&
         verdict.find({rival, symptom_.part}) == nullptr;
}

}  // namespace opsieve
