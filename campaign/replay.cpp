#include "campaign/replay.h"

#include "campaign/clock.h"

namespace opsieve {

void replay(const std::vector<CaseInput>& inputs, const Judge& judge, Triage& triage,
            bool fail_fast, const OnReplay& on_replay, RunSummary& summary) {
  const Stopwatch watch;
  for (const CaseInput& input : inputs) {
    if (interrupted || (fail_fast && summary.new_findings() > 0)) break;
    const Verdict verdict = judge.judge(input.c, Extras::all(judge.subject_of(input.c)));
    summary.tally(input.c.op).add(verdict);
    const Finding* finding = verdict.failure ? triage.join(judge, input.c, verdict) : nullptr;
    if (verdict.failure && finding == nullptr) {
      Finding seen{.minimal = verdict.culprit.value_or(input.c),
                   .failure = *verdict.failure,
                   .damages = {verdict.failure->damage},
                   .device = judge.device().info(),
                   .target = judge.standard().target,
                   .file = input.file,
                   .failing_cases = 1};
      if (verdict.culprit)
        seen.remarks.emplace_back(
            "the call that fails is one that an invariant made from this case");
      if (input.finding && !verdict.culprit && input.finding->failure.check == seen.failure.check &&
          input.finding->failure.part == seen.failure.part) {
        seen.conditions = input.finding->conditions;
      }
      seen.also_breaks = invariants_broken(judge, seen);
      finding = &summary.findings.emplace_back(std::move(seen));
    }
    summary.seconds = watch.seconds();
    on_replay(input, verdict, finding);
  }
}

}  // namespace opsieve
