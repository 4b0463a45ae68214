#pragma once

#include "campaign/clock.h"
#include "campaign/triage/bug_filter.h"
#include "campaign/triage/finding.h"

namespace opsieve {

// A minimal case is too small to show all that a bug does. This looks at larger cases, and at the
// outputs that the minimal one does without, for the finding's extent, its places and the other
// outputs that it spoils. Returns a larger case that fails for the same reason, if there is one.
std::optional<Case> observe_larger_cases(Finding& finding, const Probe& probe,
                                         const BugFilter& filter, const Budget& budget);

}  // namespace opsieve
