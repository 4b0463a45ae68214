#pragma once

#include <string>

#include "campaign/record/tally.h"
#include "properties/catalog.h"

// docs/reference/reports.md describes both.
namespace opsieve {

std::string junit_report(const RunSummary& summary, const Catalog& catalog);
// It has no script, and loads nothing.
std::string html_report(const RunSummary& summary, const Catalog& catalog);

}  // namespace opsieve
