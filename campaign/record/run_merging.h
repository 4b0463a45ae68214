#pragma once

#include <vector>

#include "campaign/record/tally.h"

namespace opsieve {

struct MergedRun {
  RunSummary summary;
  // Findings that were grouped under others. With no device to ask, that may have been wrong.
  std::vector<Finding> repeats;
};

// Adds up the counts of at least one run, and groups their findings. A shard that is there twice
// is counted once.
MergedRun merge_runs(std::vector<RunSummary> runs);

}  // namespace opsieve
