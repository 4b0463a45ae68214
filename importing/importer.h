#pragma once

#include <filesystem>

#include "importing/intake.h"
#include "importing/report.h"

namespace opsieve::importing {

// Saves a case for each entry that can be used.
ImportReport import_cases(const Intake& intake, const std::filesystem::path& out,
                          bool skips_tensors);

// The convention of the entry's function, with the record's operator set; or null, with its reason.
const Convention* look_up(const Entry& entry, const Intake& intake, Record& record);
// Where a case came from, and how it differs from that.
std::string note_for(const Entry& entry, const Binding& call);

}  // namespace opsieve::importing
