#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "properties/check/judge.h"

namespace opsieve {

// Judges generated cases on one device, each with the further checks whose turn it is: an
// invariant, repeats of the call, or a relative of the case and then the case again.
class CaseRunner {
 public:
  explicit CaseRunner(const Judge& judge) : judge_(judge.in_a_hurry()) {}

  // `turn` chooses the further checks. A relative that fails is the verdict's culprit.
  Verdict run(const Case& c, uint64_t turn);
  // The cases before the last one that was judged, the oldest first.
  std::vector<Case> history() const;
  // The relative that the device is at work on, if it is.
  const std::optional<Case>& running() const { return relative_; }

 private:
  Verdict judge_and_remember(const Case& c, const Extras& extras);
  bool needs_compiling(const Case& relative, const Case& c) const;
  Verdict judge_relative_and_case_again(const Case& c, uint64_t which);

  Judge judge_;
  std::deque<Case> recent_;
  std::optional<Case> relative_;
};

}  // namespace opsieve
