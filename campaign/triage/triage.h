#pragma once

#include <deque>
#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

#include "campaign/triage/finding.h"
#include "campaign/triage/probe.h"

namespace opsieve {

struct TriageOptions {
  // Where findings are saved. Without one they are not.
  std::optional<std::filesystem::path> out;
  // For shrinking one failure, and as much again for explaining it.
  double seconds_per_finding = 20;
  // A second bug in one failing case is left alone.
  bool stops_at_first = false;
  // Called with each new finding, once it is saved.
  std::function<void(const Finding&)> on_finding;
};

// What became of the failures of one case.
struct SortedFailures {
  // The findings that they belong to.
  std::vector<const Finding*> owners;
  // Those that belong to none.
  std::vector<FailingCase> unexplained;
};

// Turns failures into findings, one for each bug, and keeps them. One thread uses it at a time.
class Triage {
 public:
  explicit Triage(TriageOptions options) : options_(std::move(options)) {}

  // Replays accepted findings. Returns those that no longer fail: they excuse nothing.
  std::vector<Finding> accept(std::vector<Finding> known, const Judge& judge);
  // Takes up the findings and the counts of a stopped run.
  void resume(const std::vector<Finding>& earlier, int64_t failures_not_pursued);

  // Counts each failure under the finding that it belongs to, if there is one.
  SortedFailures sort(const Judge& judge, const Case& c, const Verdict& verdict);
  // Shrinks and explains a failure, and saves it unless it turns out to be an earlier finding's. If
  // that finding does not account for the failure, the case has a second bug, which is pursued too.
  // `history` holds the cases before it. Returns its finding, or null past the limits of a run.
  const Finding* pursue(const Judge& judge, const FailingCase& failing,
                        const std::vector<Case>& history, std::optional<double> found_after);
  // Whether the limits of a run leave room to pursue it.
  bool has_room_for(const FailingCase& failing) const;
  // Sorts, and pursues what is left. Returns a finding that is not an accepted one, if the case has
  // any.
  const Finding* resolve(const Judge& judge, const Case& c, const Verdict& verdict,
                         const std::vector<Case>& history = {},
                         std::optional<double> found_after = {});

  const std::deque<Finding>& findings() const { return findings_; }
  // With those that a stopped run left half done, and that have not come again.
  std::vector<Finding> all_findings() const;
  int64_t new_findings() const;
  int64_t failures_not_pursued() const { return not_pursued_; }

 private:
  Finding* join(const Judge& judge, const FailingCase& failing);
  // Returns the finding that it is, or is part of.
  Finding& file(Finding found, const Judge& judge);
  void keep(Finding& finding) const;
  void retire_half_done(const Finding& successor);

  TriageOptions options_;
  std::deque<Finding> findings_;
  // No failure joins these, so that their cases are pursued again.
  std::vector<Finding> half_done_;

  // Spent on failures that turned out to be, or to look like, an earlier finding.
  double seconds_on_repeats_ = 0;
  int64_t not_pursued_ = 0;
};

}  // namespace opsieve
