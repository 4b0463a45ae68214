#pragma once

#include "campaign/triage/finding.h"

namespace opsieve {

// Adds what a reader should know before taking a finding for a bug: the invariants that its case
// breaks as well, whether the device may refuse it, and whether it rests on an assumed accuracy.
// It also measures the error. `larger` holds other cases that show the same bug.
void add_remarks(Finding& finding, const Judge& judge, const std::vector<Case>& larger = {});

}  // namespace opsieve
