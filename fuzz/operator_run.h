#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "campaign/clock.h"
#include "cli/session.h"

namespace opsieve {

// One operator's run under libFuzzer. The device shares this process, so that its coverage and its
// sanitizer reports are seen, and the run ends by ending the process.
class OperatorRun {
 public:
  explicit OperatorRun(const Arguments& arguments);

  // Ends the run at a new finding. An accepted one is counted, and the run goes on.
  void judge_input(std::span<const uint8_t> bytes);
  // Saves the case that is running as a finding, unshrunk since the process is lost, and ends the
  // run. If no case is running, the fault is opsieve's own, and this returns.
  void die(Check check, const std::string& cause);
  [[noreturn]] void finish();

 private:
  void watch_for_hangs();

  Session session_;
  const Subject& subject_;
  Scope scope_;
  Stopwatch watch_;
  std::optional<Case> running_;
  // By watch_; negative between cases.
  std::atomic<double> running_since_ = -1;
};

}  // namespace opsieve
