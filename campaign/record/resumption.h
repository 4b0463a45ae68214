#pragma once

#include <filesystem>

#include "campaign/record/tally.h"
#include "campaign/triage/triage.h"

namespace opsieve {

// Adds the hash of a file that a worker has loaded, unless it is listed or is gone. One in the
// working folder is listed by its relative path, so that a run can go on in a copy of that folder.
void add_loaded_source(const std::filesystem::path& file, Named<std::string>& sources);

// Takes up the counts, the progress and the findings of a record. The summary has the device and
// the one part of the new run. Throws InputError if the record is of another search or device.
void resume_from(const std::filesystem::path& record, const Catalog& catalog, bool device_is_a_file,
                 RunSummary& summary, Triage& triage);

}  // namespace opsieve
