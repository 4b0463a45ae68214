#pragma once

#include <functional>
#include <vector>

#include "campaign/record/case_inputs.h"
#include "campaign/record/tally.h"
#include "campaign/triage/triage.h"

namespace opsieve {

// Called for each case. `finding` is the one that it fails as, accepted or not, or null.
using OnReplay = std::function<void(const CaseInput&, const Verdict&, const Finding* finding)>;

// With every check, or for a finding that needs them, after its earlier calls or many times over.
// If a finding's case passes and one of its other cases fails, that one becomes the input's case.
Verdict judge_stored(CaseInput& input, const Judge& judge);

void count_stored(const CaseInput& input, const Verdict& verdict, RunSummary& summary);

// Judges each case as it is, with every check. Each failure that is not an accepted finding's
// goes into the summary as a finding of its own, unshrunk.
void replay(const std::vector<CaseInput>& inputs, const Judge& judge, Triage& triage,
            bool fail_fast, const OnReplay& on_replay, RunSummary& summary);

}  // namespace opsieve
