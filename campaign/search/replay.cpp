#include "campaign/search/replay.h"

#include <algorithm>

#include "campaign/explain/remarks.h"
#include "core/util/error.h"
#include "core/util/lists.h"

namespace opsieve {

Verdict judge_stored(CaseInput& input, const Judge& judge) try {
  const Subject& subject = judge.subject_of(input.c);
  if (input.finding && !input.finding->circumstances.is_plain()) {
    return judge_in(input.finding->circumstances, judge, input.c,
                    Extras::to_see(subject, input.finding->failure));
  }
  Verdict verdict = judge.judge(input.c, Extras::all(subject));
  if (!input.finding || verdict.has_failed()) return verdict;
  for (const Case& other : input.finding->other_cases) {
    Verdict of_other = judge.judge(other, Extras::all(subject));
    if (!of_other.has_failed()) continue;
    input.c = other;
    return of_other;
  }
  return verdict;
} catch (const GoldenError&) {
  throw;
} catch (const InputError& error) {
  // It is too large for the golden's bounds. That costs the verdict, but not the other cases.
  return {.result = Verdict::Result::exhausted, .message = error.what()};
}

void count_stored(const CaseInput& input, const Verdict& verdict, RunSummary& summary) {
  Tally& tally = summary.tally(input.c.op);
  tally.add(verdict);
  // A folder of plain cases may hold operators that this chip lacks. A finding is kept on purpose.
  tally.is_named |= !input.is_from_a_folder || input.finding.has_value();
}

Finding finding_of(const CaseInput& input, const std::vector<FailingCase>& failures,
                   const Judge& judge, bool is_derived) {
  const Finding* stored = input.finding && !is_derived ? &*input.finding : nullptr;
  const auto is_stored = [&](const FailingCase& failing) {
    return stored != nullptr && failing.failure.is_at(stored->failure);
  };
  const auto same = std::ranges::find_if(failures, is_stored);
  Finding seen = Finding::of(same != failures.end() ? *same : failures.front(), judge);
  seen.file = input.file;
  for (const FailingCase& failing : failures) add_once(seen.symptoms, failing.failure);
  if (stored != nullptr) seen.circumstances = stored->circumstances;
  if (same != failures.end()) {
    seen.conditions = stored->conditions;
    seen.places = stored->places;
    seen.alternatives = stored->alternatives;
  }
  if (is_derived)
    seen.remarks.emplace_back("the call that fails is one that an invariant made from this case");
  add_remarks(seen, judge);
  return seen;
}

}  // namespace opsieve
