#pragma once

#include "campaign/finding.h"

namespace opsieve {

// Adds what a reader should know before taking a finding for a bug: the invariants that its case
// breaks as well, whether the device may refuse it, and whether it rests on an assumed accuracy.
// It also measures the error.
void add_remarks(Finding& finding, const Judge& judge);

}  // namespace opsieve
