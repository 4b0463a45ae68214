#pragma once

#include <deque>

#include "campaign/triage/finding.h"
#include "campaign/triage/probe.h"

// Whether a failure, just as it was seen, is an earlier finding's. This takes a few calls, so the
// search asks it of every failure. A failure that belongs to no finding is investigated.
namespace opsieve {

// The finding that a failure belongs to, or null. Its check, its output, its kind of damage and the
// place of its wrong elements must be the finding's. It must meet the finding's conditions, pass
// once any of them is undone, and still fail at the finding's small sizes.
const Finding* owner_of(const std::deque<Finding>& findings, const Judge& judge,
                        const FailingCase& failing);

// Whether undoing each of the conditions makes the failing case pass.
bool is_caused_by(const Conditions& conditions, const Judge& judge, const FailingCase& failing);

}  // namespace opsieve
