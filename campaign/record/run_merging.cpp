#include "campaign/record/run_merging.h"

#include <algorithm>
#include <tuple>

#include "campaign/triage/grouping.h"
#include "core/util/lists.h"

namespace opsieve {
namespace {

// A fuzzer's cases depend on its corpus and on time, so only a copy of its record is the same run.
bool is_same_work(const RunPart& a, const RunPart& b) {
  return a.is_sibling_of(b) && a.shard.index == b.shard.index &&
         (a.command != "fuzz" || (a.cases == b.cases && a.seconds == b.seconds));
}

bool may_overlap(const RunPart& a, const RunPart& b) {
  return a.command == "check" && b.command == "check" && a.terms == b.terms &&
         (a.shard.count != b.shard.count || a.shard.index == b.shard.index);
}

bool is_counted(const RunSummary& run, const RunSummary& total) {
  const auto is_there = [&](const RunPart& part) {
    return std::ranges::any_of(total.parts,
                               [&](const RunPart& other) { return is_same_work(part, other); });
  };
  return !run.parts.empty() && std::ranges::all_of(run.parts, is_there);
}

void add_counts(const RunSummary& run, RunSummary& total) {
  for (const RunPart& part : run.parts) {
    if (std::ranges::any_of(total.parts,
                            [&](const RunPart& other) { return may_overlap(part, other); })) {
      add_once(total.notes, "runs of one seed overlap, so some cases are counted twice");
    }
  }
  total.parts.insert(total.parts.end(), run.parts.begin(), run.parts.end());
  for (const auto& [name, tally] : run.operators) total.tally(name).add(tally);
  total.kernel_coverage.add(run.kernel_coverage);
  total.seconds += run.seconds;
  total.compile_seconds += run.compile_seconds;
  total.failures_not_pursued += run.failures_not_pursued;
  total.was_interrupted |= run.was_interrupted;
  if (total.device_error.empty()) total.device_error = run.device_error;
  if (run.seed != total.seed) total.seed.reset();
  for (const Check check : run.skipped) add_once(total.skipped, check);
  for (const std::string& check : run.device.unsupported_checks)
    add_once(total.device.unsupported_checks, check);
}

// Accepted findings are known by the names of their files.
Finding* find_in(std::vector<Finding>& list, const Finding& wanted) {
  for (Finding& each : list) {
    if (each.is_known == wanted.is_known && each.file.filename() == wanted.file.filename())
      return &each;
  }
  return nullptr;
}

void add_accepted(const std::vector<RunSummary>& runs, RunSummary& total) {
  for (const RunSummary& run : runs) {
    for (const Finding& finding : run.findings) {
      if (!finding.is_known) continue;
      if (Finding* same = find_in(total.findings, finding)) {
        same->failing_cases += finding.failing_cases;
      } else {
        total.findings.push_back(finding);
      }
    }
  }
  for (const RunSummary& run : runs) {
    for (const Finding& finding : run.fixed) {
      if (find_in(total.findings, finding) == nullptr && find_in(total.fixed, finding) == nullptr)
        total.fixed.push_back(finding);
    }
  }
}

// Two kernels may each have the bug, and each must be told of it.
bool are_of_one_kernel(const Finding& a, const Finding& b) {
  return a.minimal.op == b.minimal.op && a.target.chip == b.target.chip &&
         without_card(a.device.spec) == without_card(b.device.spec);
}

bool has_same_failure(const Finding& a, const Finding& b) {
  return file_name_of(a.minimal) == file_name_of(b.minimal) && a.failure.is_at(b.failure);
}

void add_numbers(Finding& owner, const Finding& other) {
  owner.failing_cases += other.failing_cases;
  if (const std::optional<double> seconds = other.found_after_seconds)
    owner.found_after_seconds = std::min(*seconds, owner.found_after_seconds.value_or(*seconds));
  owner.add_form(other);
}

struct Group {
  Finding finding;
  std::vector<const RunSummary*> runs;
};

void group(const std::vector<RunSummary>& runs, MergedRun& merged) {
  std::vector<std::pair<const Finding*, const RunSummary*>> findings;
  for (const RunSummary& run : runs) {
    for (const Finding& finding : run.findings) {
      if (!finding.is_known) findings.emplace_back(&finding, &run);
    }
  }
  const auto rank = [](const Finding& f) {
    return std::tuple(f.minimal.op, f.was_interrupted, !f.is_plain(), f.input_elements(),
                      f.file.filename());
  };
  std::ranges::stable_sort(findings, {}, [&](const auto& entry) { return rank(*entry.first); });
  std::vector<Group> groups;
  for (const auto& entry : findings) {
    const Finding& other = *entry.first;
    const auto is_its_copy = [&](const Finding& each) {
      return are_of_one_kernel(each, other) && has_same_failure(each, other);
    };
    const auto owner = std::ranges::find_if(groups, [&](const Group& each) {
      // A run that kept two findings apart had a device to test them on, so it knew better.
      if (contains(each.runs, entry.second) && !is_its_copy(each.finding)) return false;
      return is_its_copy(each.finding) ||
             (are_of_one_kernel(each.finding, other) && have_same_explanation(each.finding, other));
    });
    if (owner == groups.end()) {
      groups.push_back({other, {entry.second}});
      continue;
    }
    owner->runs.push_back(entry.second);
    add_numbers(owner->finding, other);
    if (!is_its_copy(owner->finding) && std::ranges::none_of(merged.repeats, is_its_copy))
      merged.repeats.push_back(other);
  }
  for (Group& each : groups) merged.summary.findings.push_back(std::move(each.finding));
}

}  // namespace

MergedRun merge_runs(std::vector<RunSummary> runs) {
  // Of two tries at one shard, the one that got further comes first.
  const auto progress_of = [](const RunSummary& run) {
    return std::tuple(run.parts.size(), !run.parts.empty() && run.parts.front().is_finished,
                      run.judged());
  };
  std::ranges::stable_sort(runs, std::greater(), progress_of);
  MergedRun merged{
      {.device = runs.front().device, .target = runs.front().target, .seed = runs.front().seed}};
  RunSummary& total = merged.summary;
  std::vector<std::string> devices;
  for (RunSummary& run : runs) {
    add_once(devices, fmt::format("{} (target {})", without_card(run.device.spec),
                                  name_of(run.target.chip)));
    for (const std::string& note : run.notes) add_once(total.notes, note);
    if (is_counted(run, total)) {
      for (Finding& finding : run.findings) finding.failing_cases = 0;
      add_once(total.notes, "a run that was given twice is counted once");
    } else if (!run.operators.empty()) {
      add_counts(run, total);
    }
  }
  group(runs, merged);
  add_accepted(runs, total);
  if (devices.size() > 1) total.notes.push_back("these are runs on " + join(devices, ", "));
  std::ranges::stable_sort(total.parts, {}, [](const RunPart& part) {
    return std::pair(part.command, part.shard.index);
  });
  total.gaps = gaps_in(total.parts);
  return merged;
}

}  // namespace opsieve
