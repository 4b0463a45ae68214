#include "campaign/remarks.h"

namespace opsieve {
namespace {

void add_broken_invariants(Finding& finding, const Judge& judge) {
  const Judge laws_alone = judge.skipping(Check::value);
  for (const Invariant& invariant : judge.subject_of(finding.minimal).invariants) {
    const Verdict verdict = laws_alone.judge(finding.minimal, {{&invariant}});
    if (verdict.find({Check::invariant, invariant.name}) != nullptr &&
        invariant.name != finding.failure.part) {
      finding.also_breaks.push_back(invariant.name);
    }
  }
}

void add_standing(Finding& finding, const Judge& judge) {
  const Operator& op = judge.subject_of(finding.minimal).op;
  const Standard& standard = judge.standard();
  const Ruling ruling =
      rule_on(op, make_call(op, finding.minimal, standard.max_bytes), standard.target.chip);
  if (ruling.standing == Standing::undocumented) {
    finding.remarks.push_back(
        fmt::format("the device may refuse this case instead, as {}", ruling.reason));
  } else if (ruling.standing == Standing::meaningless &&
             finding.failure.check != Check::accepted_invalid) {
    finding.remarks.push_back(
        fmt::format("the device must refuse this case, as {}", ruling.reason));
  }
}

// A golden that is written in f16 is still held to f32 inside.
void add_narrower_arithmetic(Finding& finding, const Judge& judge) {
  if (!judge.subject_of(finding.minimal).schema().is_declared) return;
  Standard eager = judge.standard();
  eager.target.profile.eager = true;
  if (Probe(judge.held_to(eager), finding.lead()).look(finding.minimal).sight == Sight::passes) {
    finding.remarks.emplace_back(
        "this case passes with --profile eager, which lets every step round to the tensors' dtype");
  }
}

void add_looser_accuracy(Finding& finding, const Judge& judge) {
  Standard looser = judge.standard();
  const bool is_declared = judge.subject_of(finding.minimal).schema().is_declared;
  Accuracy& accuracy = looser.target.profile.accuracy;
  // Past 64 times the assumed error, a function is no longer an f32 one.
  for (int step = 0; step < 3; ++step) {
    accuracy = {accuracy.sigmoid * 4, accuracy.rsqrt * 4, accuracy.exp * (is_declared ? 4 : 1)};
    if (Probe(judge.held_to(looser), finding.lead()).look(finding.minimal).sight != Sight::passes)
      continue;
    finding.remarks.push_back(
        fmt::format("the accuracy of {} is assumed; this case passes with --profile {}",
                    is_declared ? "functions" : "sigmoid and rsqrt", looser.target.profile.text()));
    return;
  }
}

}  // namespace

void add_remarks(Finding& finding, const Judge& judge) {
  add_standing(finding, judge);
  if (auto numbers = measure(judge, finding.minimal, finding.failure, finding.circumstances))
    finding.measurements = {std::move(*numbers)};
  if (!finding.failure.depends_on_values() || !finding.is_plain()) return;
  add_broken_invariants(finding, judge);
  add_looser_accuracy(finding, judge);
  add_narrower_arithmetic(finding, judge);
}

}  // namespace opsieve
