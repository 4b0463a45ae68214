#include "campaign/triage.h"

#include <algorithm>

#include "campaign/clock.h"
#include "campaign/grouping.h"
#include "campaign/investigate.h"
#include "campaign/merging.h"
#include "campaign/undoing.h"
#include "core/lists.h"

namespace opsieve {
namespace {

// Once an operator has a new finding, its further failures are only counted past this many.
constexpr int64_t kMostFindingsPerOperator = 20;
// So are they after this many times one finding's budget has gone on failures that were no news:
// first those that look like a finding's, then all.
constexpr double kBudgetsForLookalikes = 0.5;
constexpr double kBudgetsForRepeats = 3;

}  // namespace

std::vector<Finding> Triage::accept(std::vector<Finding> known, const Judge& judge) {
  std::vector<Finding> fixed;
  for (Finding& finding : known) {
    if (judge.standard().skips(finding.failure.check)) continue;
    finding.is_known = true;
    // Its case is sent as it is, whether it has a meaning or not.
    const Probe probe(judge, {finding.minimal, finding.failure, true});
    const Look look = probe.in(finding.circumstances).look(finding.minimal);
    finding.is_invalid = look.verdict.ruling.standing == Standing::meaningless;
    if (look.fails() || !finding.recurs) {
      findings_.push_back(std::move(finding));
    } else if (look.sight == Sight::passes) {
      fixed.push_back(std::move(finding));
    }
  }
  return fixed;
}

void Triage::resume(const std::vector<Finding>& earlier, int64_t failures_not_pursued) {
  not_pursued_ = failures_not_pursued;
  for (const Finding& finding : earlier) {
    if (finding.was_interrupted) {
      half_done_.push_back(finding);
    } else if (!finding.is_known) {
      findings_.push_back(finding);
    }
    for (Finding& own : findings_) {
      if (own.is_known && finding.is_known && own.file.filename() == finding.file.filename())
        own.failing_cases = finding.failing_cases;
    }
  }
}

void Triage::retire_half_done(const Finding& successor) {
  const auto found = std::find_if(half_done_.begin(), half_done_.end(), [&](const Finding& each) {
    return each.minimal.op == successor.minimal.op && successor.is_at(each.failure);
  });
  if (found == half_done_.end()) return;
  std::error_code already_gone;
  if (found->file != successor.file) std::filesystem::remove(found->file, already_gone);
  half_done_.erase(found);
}

std::vector<Finding> Triage::all_findings() const {
  std::vector<Finding> all(findings_.begin(), findings_.end());
  all.insert(all.end(), half_done_.begin(), half_done_.end());
  return all;
}

Finding* Triage::join(const Judge& judge, const Lead& lead) {
  const Finding* owner = owner_of(findings_, judge, lead);
  for (Finding& finding : findings_) {
    if (&finding == owner) return &finding;
  }
  return nullptr;
}

Sorting Triage::sort(const Judge& judge, const Case& c, const Verdict& verdict) {
  Sorting sorting;
  for (Lead& lead : leads_of(c, verdict, judge.subject_of(c).schema())) {
    // A bug that is at work in this case spoils all the outputs that it is known to.
    const auto spoils_it = [&](const Finding* owner) { return owner->shows(lead.failure); };
    if (std::any_of(sorting.owners.begin(), sorting.owners.end(), spoils_it)) continue;
    if (Finding* owner = join(judge, lead)) {
      if (!contains(sorting.owners, owner)) ++owner->failing_cases;
      add_once(sorting.owners, owner);
    } else {
      sorting.leads.push_back(std::move(lead));
    }
  }
  return sorting;
}

bool Triage::has_room_for(const Lead& lead, const Schema& schema) const {
  const auto count = std::count_if(findings_.begin(), findings_.end(), [&](const Finding& finding) {
    return !finding.is_known && finding.minimal.op == lead.c.op;
  });
  const bool is_lookalike =
      std::any_of(findings_.begin(), findings_.end(), [&](const Finding& finding) {
        return !finding.is_known && finding.minimal.op == lead.c.op &&
               finding.shows(lead.failure) && meets(lead.c, schema, finding.conditions);
      });
  const double budgets = is_lookalike ? kBudgetsForLookalikes : kBudgetsForRepeats;
  return count == 0 || (count < kMostFindingsPerOperator &&
                        seconds_on_repeats_ <= budgets * options_.seconds_per_finding);
}

void Triage::keep(Finding& finding) const {
  if (options_.out && !finding.is_known) save(finding, *options_.out);
}

const Finding* Triage::pursue(const Judge& judge, const Lead& lead,
                              const std::vector<Case>& history, std::optional<double> found_after) {
  // It may belong to a finding that was made since it was sorted.
  if (const Finding* owner = join(judge, lead)) return owner;
  if (!has_room_for(lead, judge.subject_of(lead.c).schema())) {
    ++not_pursued_;
    return nullptr;
  }
  const Stopwatch watch;
  Finding found = investigate(judge, lead, history, findings_, options_.seconds_per_finding);
  found.found_after_seconds = found_after;
  found.was_interrupted = interrupted;
  const auto is_its_first_sighting = [&](const Finding& each) {
    return !each.recurs && !each.is_known && found.recurs && !found.is_plain() &&
           each.minimal.op == found.minimal.op && each.failure.is_at(found.failure);
  };
  auto place = std::find_if(findings_.begin(), findings_.end(), is_its_first_sighting);
  if (place != findings_.end()) {
    found.file = place->file;
    found.found_after_seconds = place->found_after_seconds;
    *place = std::move(found);
  } else {
    for (Finding& finding : findings_) {
      if (!absorb(finding, found, judge.subject_of(lead.c).schema(), &judge)) continue;
      ++finding.failing_cases;
      seconds_on_repeats_ += watch.seconds();
      keep(finding);
      retire_half_done(finding);
      return &finding;
    }
    place = findings_.insert(findings_.end(), std::move(found));
  }
  keep(*place);
  retire_half_done(*place);
  if (options_.on_finding) options_.on_finding(*place);
  return &*place;
}

const Finding* Triage::resolve(const Judge& judge, const Case& c, const Verdict& verdict,
                               const std::vector<Case>& history,
                               std::optional<double> found_after) {
  Sorting sorting = sort(judge, c, verdict);
  for (const Lead& lead : sorting.leads)
    sorting.owners.push_back(pursue(judge, lead, history, found_after));
  const Finding* best = nullptr;
  for (const Finding* owner : sorting.owners) {
    if (owner != nullptr && (best == nullptr || (best->is_known && !owner->is_known))) best = owner;
  }
  return best;
}

int64_t Triage::new_findings() const {
  return std::count_if(findings_.begin(), findings_.end(),
                       [](const Finding& finding) { return !finding.is_known; });
}

}  // namespace opsieve
