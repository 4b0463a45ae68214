#pragma once

#include <filesystem>
#include <functional>
#include <string_view>
#include <vector>

#include "campaign/record/tally.h"
#include "importing/intake.h"
#include "importing/recording.h"
#include "importing/sources.h"

namespace opsieve::importing {

struct JudgingPlan {
  // Where findings are saved.
  std::filesystem::path out;
  bool fail_fast = false;
  // Whether the user named a target. If not, an export is judged by the target in its manifest.
  bool has_target = false;
  std::function<void(std::string_view)> print;
};

// Judges each dumped call, with `recording` as the judge's device, and adds to the summary. Returns
// the files that could not be read.
std::vector<FileProblem> judge_dumps(const Intake& intake, const JudgingPlan& plan,
                                     const Judge& judge, Recording& recording, RunSummary& summary);

}  // namespace opsieve::importing
