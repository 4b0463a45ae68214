#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "campaign/record/tally.h"

// The health checks of a run: whether it tested enough to be called a pass.
namespace opsieve {

// One reason that a run cannot pass.
struct Shortfall {
  enum class Cause : uint8_t {
    device_error,
    interruption,
    incomplete,      // a merged run lacks a shard, or part of one
    nothing_judged,  // in the whole run, or for an operator that was named
    not_run,         // cases were lost to "unsupported", out-of-memory or compile errors
    vague,           // the intervals could not have rejected a gross error
  };

  Cause cause;
  // Empty if it is about the whole run.
  std::string op;
  // What happened, with its counts.
  std::string message;
  // What that means for the user, and what to do. May be empty.
  std::string advice;
  // The condition that would declare the untested cases away. May be empty.
  std::string where;
};

// As "not-run".
std::string_view name_of(Shortfall::Cause cause);

// Of one operator of a search, or of stored cases if `is_a_search` is false.
std::vector<Shortfall> shortfalls_of(const std::string& op, const Tally& tally, bool is_a_search);
std::vector<Shortfall> shortfalls_of(const RunSummary& run);

enum class RunOutcome : uint8_t { pass, findings, no_verdict };

// As "no-verdict".
std::string_view name_of(RunOutcome outcome);
RunOutcome outcome_of(const RunSummary& run);

}  // namespace opsieve
