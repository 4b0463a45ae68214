#pragma once

#include <deque>
#include <vector>

#include "campaign/clock.h"
#include "campaign/triage/finding.h"
#include "campaign/triage/probe.h"

namespace opsieve {

// Says which cases show the bug under investigation, and which only fail for another one. It reads
// its arguments anew each time, since the investigation goes on changing them.
class BugFilter {
 public:
  // `first` is the failure as it was first seen. `earlier` are the findings made before this one.
  BugFilter(const Finding& finding, const Probe& probe, const FailingCase& first,
            const std::deque<Finding>& earlier);

  // Whether a slight error counts as this bug. If not, it is taken for another bug's.
  bool counts_slight = false;

  bool values_matter() const;
  bool is_earlier(const Case& c, const ProbeResult& probed) const;
  bool is_this_bug(const Case& c, const ProbeResult& probed) const;
  // A gross error must not shrink into one that reads as a rounding.
  bool may_be_minimal(const Case& c, const ProbeResult& probed) const;
  // Runs the case.
  ProbeStatus status_of(const Case& c) const;

  // A case like this one that still shows the bug, and meets as few earlier findings' conditions as
  // it can. Around a case that meets them, the earlier bug masks every variation.
  Case clear_of_earlier(Case c) const;
  // The earlier findings' conditions that the case does not meet. A case that came to meet them
  // could lose its own bug and still fail.
  std::vector<const Conditions*> earlier_causes_absent_from(const Case& c) const;

  // The case with its own values, with those that first showed the bug, and with ordinary ones.
  std::vector<Case> with_all_values(const Case& c) const;
  // The failing case meets the condition. A case that differs only in not meeting it must pass, and
  // not by the luck of its values.
  bool is_needed(const Condition& condition, const Case& failing, const Budget& budget) const;

 private:
  const Finding* earlier_owner(const Case& c, const ProbeResult& probed) const;
  std::vector<const Conditions*> earlier_causes() const;

  const Finding& finding_;
  const Probe& probe_;
  const FailingCase& first_;
  const std::deque<Finding>& earlier_;
  const Schema& schema_;
};

}  // namespace opsieve
