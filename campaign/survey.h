#pragma once

#include "campaign/explain.h"
#include "campaign/finding.h"

namespace opsieve {

// A minimal case is too small to show all that a bug does. This looks at a roomier one, and at the
// outputs that the minimal one does without, for the finding's extent and its other symptoms.
// Returns the larger case, if it fails for the same reason.
std::optional<Case> survey(Finding& finding, const Probe& probe, const Witness& witness,
                           bool counts_slight);

}  // namespace opsieve
