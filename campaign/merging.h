#pragma once

#include "campaign/finding.h"

namespace opsieve {

// Takes a failure that has been shrunk and explained into an earlier finding, if the two are one
// bug: as a further symptom, or as an alternative set of conditions. An accepted finding takes only
// what has its own cause and spoils its own outputs. With no judge, it goes by the two
// explanations alone.
bool absorb(Finding& finding, const Finding& other, const Schema& schema, const Judge* judge);

}  // namespace opsieve
