#pragma once

#include <deque>
#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "campaign/explain.h"
#include "campaign/finding.h"
#include "properties/judge.h"

namespace opsieve {

// Past this many new findings of one operator, further failures are only counted.
inline constexpr int64_t kMostFindingsPerOperator = 20;

struct TriageOptions {
  // Where findings are saved. Without one they are not.
  std::optional<std::filesystem::path> out;
  // For shrinking one failure, and as much again for explaining it.
  double seconds_per_finding = 20;
  // Called with each new finding, once it is saved.
  std::function<void(const Finding&)> on_finding;
};

// The invariants that a finding's case breaks as well.
std::vector<std::string> invariants_broken(const Judge& judge, const Finding& finding);

// Turns failures into findings, one for each bug. Hiding a new bug is worse than reporting one
// twice, so a failure joins a finding only if its check, its part and its kind of damage match,
// it meets the finding's conditions, and undoing each of them makes it pass. Threads may share one.
class Triage {
 public:
  explicit Triage(TriageOptions options) : options_(std::move(options)) {}

  // Replays accepted findings. Returns those that no longer fail: they excuse nothing.
  std::vector<Finding> accept(std::vector<Finding> known, const Judge& judge);

  // Whether the failure belongs to a finding so far, which it is then counted under.
  const Finding* join(const Judge& judge, const Case& c, const Verdict& verdict);
  // For a failure that did not join. Shrinks, explains and saves it. Returns whether that gave a
  // new finding.
  bool pursue(const Judge& judge, const Case& c, const Verdict& verdict,
              std::optional<double> found_after);

  // Not while other threads use it.
  const std::deque<Finding>& findings() const { return findings_; }
  int64_t failures_not_pursued() const { return not_pursued_; }

 private:
  bool has_cause(const Finding& finding, const Judge& judge, const Case& c, const Failure& failure,
                 bool may_share) const;
  const Finding* owner_of(const Judge& judge, const Case& c, const Failure& failure,
                          const Finding* other_than = nullptr) const;
  Finding investigate(const Judge& judge, const Case& c, const Failure& failure) const;
  bool absorb(const Judge& judge, const Finding& symptom);
  void add_damage(Finding& finding, const std::string& damage) const;

  TriageOptions options_;
  std::mutex mutex_;
  std::deque<Finding> findings_;
  int64_t not_pursued_ = 0;
};

}  // namespace opsieve
