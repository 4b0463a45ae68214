#pragma once

#include <deque>

#include "campaign/triage/finding.h"
#include "campaign/triage/probe.h"

// Which failures are one bug. Hiding a new bug is worse than reporting one twice.
namespace opsieve {

// The finding that a failure belongs to, or null. Its check, its output, its kind of damage and the
// place of its wrong elements must be the finding's. It must meet the finding's conditions, pass
// once any of them is undone, and still fail at the finding's small sizes.
const Finding* owner_of(const std::deque<Finding>& findings, const Judge& judge,
                        const FailingCase& failing);

// Whether undoing each of the conditions makes the failing case pass.
bool is_caused_by(const Conditions& conditions, const Judge& judge, const FailingCase& failing);

// Whether the experiments on two findings came out the same: symptom, places, and what cures them.
bool are_one_bug(const Finding& a, const Finding& b);
// Whether they have enough in common that a reader should look at them together.
bool look_alike(const Finding& a, const Finding& b);

}  // namespace opsieve
