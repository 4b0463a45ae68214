#pragma once

#include <functional>

#include "campaign/triage/finding.h"

namespace opsieve {

// Whether a case that has been looked at fails for the sake of the bug in hand.
using IsThisBug = std::function<bool(const Case&, const ProbeResult&)>;

// A minimal case is too small to show all that a bug does. This looks at larger cases, and at the
// outputs that the minimal one does without, for the finding's extent, its places and the other
// outputs that it spoils. Returns a larger case that fails for the same reason, if there is one.
std::optional<Case> observe_larger_cases(Finding& finding, const Probe& probe,
                                         const IsThisBug& is_this_bug);

}  // namespace opsieve
