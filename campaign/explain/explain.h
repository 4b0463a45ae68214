#pragma once

#include <functional>
#include <optional>

#include "campaign/clock.h"
#include "campaign/triage/probe.h"

namespace opsieve {

// Whether a case shows the bug in hand.
using FailurePredicate = std::function<ProbeStatus(const Case&)>;

struct Explanation {
  Conditions conditions;
  // If the case that was given has two causes: one like it, which has only the cause explained.
  std::optional<Case> with_one_cause;
};

// Varies one thing at a time around a minimal failing case, and says what the failure needs.
Explanation explain(const Case& minimal, const Schema& schema, const FailurePredicate& shows_bug,
                    bool values_matter, const Budget& budget);

}  // namespace opsieve
