#include "campaign/triage/triage.h"

#include <algorithm>

#include "campaign/clock.h"
#include "campaign/triage/attribution.h"
#include "campaign/triage/grouping.h"
#include "campaign/triage/investigate.h"
#include "core/util/lists.h"

namespace opsieve {
namespace {

// Once an operator has a new finding, its further failures are only counted past this many.
constexpr int64_t kMostFindingsPerOperator = 20;
// So are they after this many times one finding's budget has gone on repeats and lookalikes.
constexpr double kBudgetsForRepeats = 3;
constexpr int kMostBugsOfOneCase = 3;

// While this grows, a further try at one case can avoid what the last one shrank into.
size_t count_forms(const std::deque<Finding>& findings) {
  size_t forms = 0;
  for (const Finding& finding : findings)
    forms += finding.symptoms.size() + finding.other_cases.size();
  return forms;
}

}  // namespace

std::vector<Finding> Triage::accept(std::vector<Finding> known, const Judge& judge) {
  std::vector<Finding> fixed;
  for (Finding& finding : known) {
    if (judge.config().skips(finding.failure.check)) continue;
    finding.is_known = true;
    // Its case is sent as it is, whether it has a meaning or not.
    const Probe probe(judge, {finding.minimal, finding.failure, true});
    const ProbeResult probed = probe.in(finding.circumstances).run(finding.minimal);
    finding.is_invalid = probed.verdict.ruling.validity == Validity::meaningless;
    if (probed.fails() || !finding.recurs) {
      findings_.push_back(std::move(finding));
    } else if (probed.status == ProbeStatus::passes) {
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

Finding* Triage::join(const Judge& judge, const FailingCase& failing) {
  const Finding* owner = owner_of(findings_, judge, failing);
  for (Finding& finding : findings_) {
    if (&finding == owner) return &finding;
  }
  return nullptr;
}

SortedFailures Triage::sort(const Judge& judge, const Case& c, const Verdict& verdict) {
  SortedFailures sorted;
  for (FailingCase& failing : failing_cases_of(c, verdict, judge.subject_of(c).schema())) {
    if (Finding* owner = join(judge, failing)) {
      if (!contains(sorted.owners, owner)) ++owner->failing_cases;
      add_once(sorted.owners, owner);
    } else {
      sorted.unexplained.push_back(std::move(failing));
    }
  }
  return sorted;
}

bool Triage::has_room_for(const FailingCase& failing) const {
  int64_t count = 0;
  for (const Finding& finding : findings_) {
    if (finding.is_known || finding.minimal.op != failing.c.op) continue;
    ++count;
    // Each probe of a hang is a wait, so a half-explained one cannot be told from another.
    if (failing.failure.check == Check::timeout && finding.failure.check == Check::timeout &&
        finding.was_cut_short) {
      return false;
    }
  }
  return count == 0 || (count < kMostFindingsPerOperator &&
                        seconds_on_repeats_ <= kBudgetsForRepeats * options_.seconds_per_finding);
}

void Triage::keep(Finding& finding) const {
  if (options_.out && !finding.is_known) save(finding, *options_.out);
}

Finding& Triage::file(Finding found, const Judge& judge) {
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
      // A failure that never came again can be put to no experiment. It goes with a fickle one.
      const bool is_a_sighting = !found.recurs && !finding.is_plain() && !finding.is_known &&
                                 finding.minimal.op == found.minimal.op &&
                                 finding.failure.check == found.failure.check;
      if (is_a_sighting || are_one_bug(finding, found, judge)) {
        ++finding.failing_cases;
        if (!is_a_sighting) finding.add_form(found);
        keep(finding);
        return finding;
      }
      if (look_alike(finding, found) && !finding.file.empty())
        found.possibly_related.push_back(finding.file.filename());
    }
    place = findings_.insert(findings_.end(), std::move(found));
  }
  keep(*place);
  if (options_.on_finding) options_.on_finding(*place);
  return *place;
}

const Finding* Triage::pursue(const Judge& judge, const FailingCase& failing,
                              const std::vector<Case>& history, std::optional<double> found_after) {
  const Finding* best = nullptr;
  for (int bugs = 0; bugs < kMostBugsOfOneCase; ++bugs) {
    // It may belong to a finding that was made since it was sorted.
    if (const Finding* owner = join(judge, failing)) return best != nullptr ? best : owner;
    if (!has_room_for(failing)) {
      not_pursued_ += best == nullptr ? 1 : 0;
      break;
    }
    const Stopwatch watch;
    Finding found = investigate(judge, failing, history, findings_, options_.seconds_per_finding);
    found.found_after_seconds = found_after;
    found.was_interrupted = interrupted;
    const size_t before = findings_.size();
    const size_t forms_before = count_forms(findings_);
    const Finding& finding = file(std::move(found), judge);
    retire_half_done(finding);
    const bool is_new = findings_.size() > before;
    if (!is_new || !finding.possibly_related.empty()) seconds_on_repeats_ += watch.seconds();
    if (best == nullptr) best = &finding;
    if (count_forms(findings_) == forms_before || !finding.is_plain() || finding.was_cut_short ||
        interrupted || options_.stops_at_first) {
      break;
    }
  }
  return best;
}

const Finding* Triage::resolve(const Judge& judge, const Case& c, const Verdict& verdict,
                               const std::vector<Case>& history,
                               std::optional<double> found_after) {
  SortedFailures sorted = sort(judge, c, verdict);
  for (const FailingCase& failing : sorted.unexplained)
    sorted.owners.push_back(pursue(judge, failing, history, found_after));
  const Finding* best = nullptr;
  for (const Finding* owner : sorted.owners) {
    if (owner != nullptr && (best == nullptr || (best->is_known && !owner->is_known))) best = owner;
  }
  return best;
}

int64_t Triage::new_findings() const {
  return std::count_if(findings_.begin(), findings_.end(),
                       [](const Finding& finding) { return !finding.is_known; });
}

}  // namespace opsieve
