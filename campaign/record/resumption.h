#pragma once

#include <filesystem>

#include "campaign/record/tally.h"
#include "campaign/triage/triage.h"

namespace opsieve {

// Takes up the counts, the progress and the findings of a record. The summary has the device and
// the one part of the new run. Throws InputError if the record is of another search or device.
void resume_from(const std::filesystem::path& record, const Catalog& catalog, bool device_is_a_file,
                 RunSummary& summary, Triage& triage);

}  // namespace opsieve
