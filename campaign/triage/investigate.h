#pragma once

#include <deque>
#include <vector>

#include "campaign/triage/finding.h"
#include "campaign/triage/probe.h"

namespace opsieve {

// Finds what makes a failure recur, shrinks it and explains it, each within `seconds`. `history`
// holds the cases that came before it. Cases that belong to `earlier` findings do not count, or
// this bug would shrink into one of those.
Finding investigate(const Judge& judge, const FailingCase& failing,
                    const std::vector<Case>& history, const std::deque<Finding>& earlier,
                    double seconds);

}  // namespace opsieve
