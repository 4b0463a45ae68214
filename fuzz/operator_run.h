#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "campaign/clock.h"
#include "campaign/search/case_runner.h"
#include "cli/session.h"
#include "fuzz/mutator.h"

namespace opsieve {

// One operator's run under libFuzzer. The device shares this process, so that its coverage and its
// sanitizer reports are seen, and the run ends by ending the process.
class OperatorRun {
 public:
  explicit OperatorRun(const Arguments& arguments);

  // An input is a case file. Any other bytes are the choices of the operator's generator.
  // Ends the run at a new finding. An accepted one is counted, and the run goes on.
  void judge_input(std::span<const uint8_t> bytes);
  // The text of the next case, made from this input. Empty if there is none that fits.
  std::string mutate(std::span<const uint8_t> bytes, size_t most_bytes, uint32_t seed);
  // Saves the case that is running as a finding, unshrunk since the process is lost, and ends the
  // run. If no case is running, the fault is opsieve's own, and this returns.
  void die(Check check, const std::string& cause);
  [[noreturn]] void finish();

 private:
  std::optional<Case> case_of(std::span<const uint8_t> bytes) const;
  std::optional<Case> case_in(std::string_view text) const;
  void watch_for_hangs();

  Session session_;
  const Subject& subject_;
  Scope scope_;
  std::optional<CaseRunner> runner_;
  std::optional<Mutator> mutator_;
  // The last mutant, read beforehand so that the reader's branches do not count as its coverage.
  std::pair<std::string, Case> mutant_;
  Stopwatch watch_;
  std::optional<Case> running_;
  // By watch_; negative between cases.
  std::atomic<double> running_since_ = -1;
};

}  // namespace opsieve
