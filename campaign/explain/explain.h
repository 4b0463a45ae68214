#pragma once

#include <functional>

#include "campaign/clock.h"
#include "campaign/triage/probe.h"

namespace opsieve {

// Whether a case shows the bug in hand.
using FailurePredicate = std::function<ProbeStatus(const Case&)>;

struct Explanation {
  // The case that was given, unless that had two causes: then one like it that has only this one.
  Case minimal;
  Conditions conditions;
};

// Varies one thing at a time around a minimal failing case, and says what the failure needs.
Explanation explain(const Case& minimal, const Schema& schema, const FailurePredicate& shows_bug,
                    bool values_matter, const Budget& budget);

}  // namespace opsieve
