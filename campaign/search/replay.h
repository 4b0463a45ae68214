#pragma once

#include <vector>

#include "campaign/record/case_inputs.h"
#include "campaign/record/tally.h"
#include "campaign/triage/triage.h"

namespace opsieve {

// With every check, or for a finding that needs them, after its earlier calls or many times over.
// If a finding's case passes and one of its other cases fails, that one becomes the input's case.
Verdict judge_stored(CaseInput& input, const Judge& judge);

void count_stored(const CaseInput& input, const Verdict& verdict, RunSummary& summary);

// The finding of a stored case, unshrunk. Its failure is the one that the file is about, if that is
// among the failures; else the first. `is_derived` if an invariant made the call that failed.
Finding finding_of(const CaseInput& input, const std::vector<FailingCase>& failures,
                   const Judge& judge, bool is_derived);

}  // namespace opsieve
