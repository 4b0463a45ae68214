#pragma once

#include <optional>
#include <string>
#include <vector>

#include "campaign/clock.h"
#include "campaign/triage/probe.h"
#include "properties/edit/related_calls.h"

namespace opsieve {

// How to make a failure happen again.
struct Recurrence {
  // Its circumstances are those that the failure needs.
  Probe probe;
  // If the earlier call follows from the case: what it is, as "the same call with another dtype".
  std::string relation;
};

// Tries the case on a fresh device, then after other calls, then many times over. `history` holds
// the cases before it, the oldest first. Empty if the failure does not come again.
std::optional<Recurrence> find_recurrence(const Probe& probe, const Case& c,
                                          const std::vector<Case>& history, const Budget& budget);

// The same probe, on a fresh device that has made one related call.
Probe after(const Relation& relation, Probe probe);
// How the earlier call follows from the case, if there is just one and it does.
std::optional<Relation> relation_in(const Circumstances& circumstances, const Case& c,
                                    const Schema& schema);

// Repeats the call until its rate is roughly known. Empty if it never fails.
std::optional<Rate> measure_rate(const Probe& probe, const Case& c, const Budget& budget);

}  // namespace opsieve
