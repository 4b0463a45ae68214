#pragma once

#include <filesystem>
#include <vector>

#include "campaign/record/tally.h"
#include "properties/catalog.h"

namespace opsieve {

// Where a merge keeps the findings that it has grouped under others.
inline constexpr std::string_view kRepeatsFolder = "repeats";

// The runs in a run's folder, or in a folder of such folders, or in one record, report or finding.
// Findings that have no record are a run without counts. Throws InputError if there is nothing.
std::vector<RunSummary> read_runs(const std::filesystem::path& path, Catalog& catalog);

}  // namespace opsieve
