#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "campaign/record/tally.h"
#include "campaign/triage/triage.h"
#include "properties/check/judge.h"

namespace opsieve {

struct SearchPlan {
  std::vector<const Subject*> subjects;
  // One for each subject.
  std::vector<Scope> scopes;
  // By operator. If it has any, its cases lie around these, and none is drawn afresh.
  Named<std::vector<Case>> around;
  uint64_t seed = 0;
  // Of each operator, over all shards.
  std::optional<int64_t> cases;
  // For all operators together. Shrinking and compiling come on top.
  std::optional<double> seconds;
  // When the time is up, it goes on until each size class, dtype and mode has been tested.
  bool reaches_every_size = false;
  // The user has named the operators, so the device may not simply lack one.
  bool names_operators = false;
  Shard shard;
  bool fail_fast = false;
  // Called now and then with the cases judged and the seconds searched so far.
  std::function<void(int64_t, double)> on_progress;
  // Called now and then, while the summary and the triage stand still and agree with each other.
  std::function<void()> on_checkpoint;
};

// Generates and judges cases, with a thread for each judge, until the plan is done. Operators get
// equal time. It goes on from the summary's progress, and adds to its tallies and seconds; it sets
// its error if a device gives up. Returns whether it came to the plan's end.
bool search(const SearchPlan& plan, const std::vector<Judge>& judges, Triage& triage,
            RunSummary& summary);

}  // namespace opsieve
