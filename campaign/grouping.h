#pragma once

#include <deque>

#include "campaign/finding.h"
#include "campaign/probe.h"

// Which failures are one bug. Hiding a new bug is worse than reporting one twice.
namespace opsieve {

// The finding that a failure belongs to, or null. It must show one of the finding's symptoms, meet
// its conditions, pass once any of them is undone, and still fail at the finding's small sizes.
const Finding* owner_of(const std::deque<Finding>& findings, const Judge& judge, const Lead& lead);

// Whether undoing each of the conditions makes the lead's case pass.
bool is_caused_by(const Conditions& conditions, const Judge& judge, const Lead& lead);

}  // namespace opsieve
