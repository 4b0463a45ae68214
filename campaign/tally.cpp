#include "campaign/tally.h"

#include <algorithm>

namespace opsieve {

void Tally::add(const Verdict& verdict) {
  using Result = Verdict::Result;
  switch (verdict.result) {
    case Result::passed: ++passed; break;
    case Result::rejected: ++rejected; break;
    case Result::failed: ++failed; break;
    case Result::declined: ++declined; break;
    case Result::unsupported: ++unsupported; break;
    case Result::exhausted: ++exhausted; break;
    case Result::left_out: ++left_out; break;
  }
  if (first_excuse.empty() &&
      (verdict.result == Result::unsupported || verdict.result == Result::exhausted)) {
    first_excuse = verdict.message.substr(0, verdict.message.find('\n'));
  }
  sharpness.add(verdict.sharpness);
  for (const std::string_view name : verdict.invariants) {
    ++(invariants.contains(name) ? invariants.at(name) : invariants.set(name, 0));
  }
}

int64_t RunSummary::judged() const {
  int64_t count = 0;
  for (const auto& [name, each] : operators) count += each.judged();
  return count;
}

int64_t RunSummary::new_findings() const {
  return std::count_if(findings.begin(), findings.end(),
                       [](const Finding& finding) { return !finding.is_known; });
}

}  // namespace opsieve
