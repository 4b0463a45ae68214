#include "campaign/explain/remarks.h"

#include <algorithm>

namespace opsieve {
namespace {

// A law of an operator file bounds every element, which takes seconds for a million.
constexpr int64_t kMostElementsForATracedLaw = 1 << 20;

void add_broken_invariants(Finding& finding, const Judge& judge) {
  const Subject& subject = judge.subject_of(finding.minimal);
  Extras extras;
  if (subject.op.is_traced) extras.most_elements_for_invariants = kMostElementsForATracedLaw;
  const Judge laws_alone = judge.skipping(Check::value);
  for (const Invariant& invariant : subject.invariants) {
    extras.invariants = {&invariant};
    const Verdict verdict = laws_alone.judge(finding.minimal, extras);
    if (verdict.find({Check::invariant, invariant.name}) != nullptr &&
        invariant.name != finding.failure.part) {
      finding.also_breaks.push_back(invariant.name);
    }
  }
}

void add_standing(Finding& finding, const Judge& judge) {
  const Operator& op = judge.subject_of(finding.minimal).op;
  const CheckConfig& config = judge.config();
  const Ruling ruling =
      rule_on(op, make_call(op, finding.minimal, config.max_bytes), config.target.chip);
  if (ruling.validity == Validity::undocumented) {
    finding.remarks.push_back(
        fmt::format("the device may refuse this case instead, as {}", ruling.reason));
  } else if (ruling.validity == Validity::meaningless &&
             finding.failure.check != Check::accepted_invalid) {
    finding.remarks.push_back(
        fmt::format("the device must refuse this case, as {}", ruling.reason));
  }
}

// Wider intervals excuse a finding only if its error is small, and if they still tell something.
bool passes_under(const CheckConfig& config, const Finding& finding, const Judge& judge,
                  const std::vector<Case>& cases) {
  if (finding.failure.relative_error >= kGrossError / 4) return false;
  const Probe probe(judge.held_to(config), finding.failing());
  const ProbeResult at_minimal = probe.run(finding.minimal);
  return at_minimal.status == ProbeStatus::passes && at_minimal.verdict.sharpness.vague == 0 &&
         std::none_of(cases.begin(), cases.end(),
                      [&](const Case& c) { return probe.run(c).fails(); });
}

// A golden that is written in f16 is still held to f32 inside.
void add_narrower_arithmetic(Finding& finding, const Judge& judge,
                             const std::vector<Case>& larger) {
  if (!judge.subject_of(finding.minimal).op.is_traced) return;
  CheckConfig eager = judge.config();
  eager.target.profile.eager = true;
  if (passes_under(eager, finding, judge, larger)) {
    finding.remarks.emplace_back(
        "this case passes with --profile eager, which lets every step round to the tensors' dtype");
  }
}

void add_looser_accuracy(Finding& finding, const Judge& judge, const std::vector<Case>& larger) {
  CheckConfig looser = judge.config();
  const bool is_traced = judge.subject_of(finding.minimal).op.is_traced;
  Accuracy& accuracy = looser.target.profile.accuracy;
  // Past 64 times the assumed error, a function is no longer an f32 one.
  for (int step = 0; step < 3; ++step) {
    accuracy = {accuracy.sigmoid * 4, accuracy.rsqrt * 4, accuracy.exp * (is_traced ? 4 : 1)};
    if (!passes_under(looser, finding, judge, larger)) continue;
    finding.remarks.push_back(
        fmt::format("the accuracy of {} is assumed; this case passes with --profile {}",
                    is_traced ? "functions" : "sigmoid and rsqrt", looser.target.profile.text()));
    return;
  }
}

}  // namespace

void add_remarks(Finding& finding, const Judge& judge, const std::vector<Case>& larger) {
  add_standing(finding, judge);
  if (auto numbers = measure(judge, finding.minimal, finding.failure, finding.circumstances))
    finding.measurements = {std::move(*numbers)};
  if (!finding.failure.depends_on_values() || !finding.is_plain()) return;
  add_broken_invariants(finding, judge);
  add_looser_accuracy(finding, judge, larger);
  add_narrower_arithmetic(finding, judge, larger);
}

}  // namespace opsieve
