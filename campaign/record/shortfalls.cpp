#include "campaign/record/shortfalls.h"

#include <algorithm>

#include "core/util/lists.h"
#include "core/util/words.h"
#include "properties/generate/sizes.h"

namespace opsieve {
namespace {

using Cause = Shortfall::Cause;

// A group of cases is untested if fewer than one in this many was tested. A kernel that answers
// only the smallest bf16 cases has not been tested in bf16.
constexpr int64_t kCasesPerTestedCase = 10;
// Hostile values make a few cases of any operator vague, so fewer than this may be so by chance.
constexpr int64_t kFewestVagueCases = 8;

// The values of one feature that went untested for one cause.
struct UntestedGroup {
  std::string feature;
  std::vector<std::string> values;
  int64_t untested = 0;
  int64_t cases = 0;
  // Some other value of the feature was tested, so a condition can tell the two apart.
  bool can_be_declared = false;
};

bool is_untested(Cause cause, int64_t untested, int64_t tested) {
  return untested >= (cause == Cause::vague ? kFewestVagueCases : 1) &&
         tested * kCasesPerTestedCase < untested + tested;
}

// A kernel may turn down views without saying so, and a card may be too small for the largest
// class.
bool may_go_untested(const std::string& feature, const std::string& value) {
  return Feature::parse(feature).kind == Feature::Kind::layout ||
         (feature == kSizeFeature && !is_ordinary_size(value));
}

std::vector<UntestedGroup> untested_groups(const Tally& tally, Cause cause) {
  std::vector<UntestedGroup> groups;
  for (const auto& [feature, counts] :
       cause == Cause::vague ? tally.vague_coverage : tally.lost_coverage) {
    UntestedGroup group{feature};
    int64_t tested_in_group = 0;
    for (const auto& [value, untested] : counts) {
      const int64_t tested = tally.tested(feature, value);
      if (may_go_untested(feature, value) || !is_untested(cause, untested, tested)) continue;
      group.values.push_back(value);
      group.untested += untested;
      tested_in_group += tested;
    }
    group.cases = group.untested + tested_in_group;
    group.can_be_declared = tally.tested() > (feature == kSizeFeature ? 0 : tested_in_group);
    if (!group.values.empty()) groups.push_back(std::move(group));
  }
  // One cause shows in many features. The likeliest is the one that accounts for the most cases.
  std::ranges::stable_sort(groups, std::greater(), [](const UntestedGroup& group) {
    return std::pair(group.can_be_declared, group.untested);
  });
  return groups;
}

// Empty if the untested classes lie between tested ones.
std::string condition_on_size(const UntestedGroup& group, const Tally& tally) {
  int64_t end_of_smaller = 0;
  int64_t end_of_untested = 0;
  bool has_tested_larger = false;
  for (const SizeClass& each : size_classes()) {
    if (contains(group.values, each.name)) {
      end_of_untested = each.elements;
      has_tested_larger = false;
    } else if (tally.tested(kSizeFeature, each.name) > 0) {
      has_tested_larger = true;
      if (end_of_untested == 0) end_of_smaller = each.elements;
    }
  }
  if (has_tested_larger)
    return end_of_smaller > 0 ? "" : fmt::format("elements>{}", end_of_untested);
  // The kernel's own limit may lie inside a class. If tested and lost sizes overlap, the limit is
  // on something else than the largest input, so only a class that was tested is safe.
  const bool has_overlap = tally.most_elements_tested >= tally.fewest_elements_lost;
  const int64_t safe = has_overlap && end_of_smaller > 0
                           ? end_of_smaller
                           : std::max(end_of_smaller, tally.fewest_elements_lost - 1);
  const int64_t limit = std::min(tally.most_elements_tested, safe);
  return limit > 0 ? fmt::format("elements<={}", limit) : "";
}

std::string condition_against(const UntestedGroup& group, const Tally& tally) {
  if (!group.can_be_declared) return "";
  if (group.feature == kSizeFeature) return condition_on_size(group, tally);
  if (group.values.front() == kNegativeAxis) return group.feature + ">=0";
  if (group.values.front() == kNonNegativeAxis) return group.feature + "<0";
  return group.feature + "!=" + join(group.values, ",");
}

// After a colon, or empty.
std::string commonest(const Named<int64_t>& reasons) {
  for (const auto& [reason, count] : most_first(reasons)) {
    if (reason != kOtherReasons) return ": " + reason;
  }
  return "";
}

// `which` is as "with dtype=bf16", or empty.
Shortfall untested_cases(Cause cause, const std::string& op, const Tally& tally, int64_t untested,
                         int64_t cases, const std::string& which, const std::string& where) {
  const std::string counts = fmt::format("{} of {}{}{}", with_commas(untested),
                                         plural(cases, "case"), which.empty() ? "" : " ", which);
  const std::string remedy =
      where.empty() ? "" : fmt::format(" To leave them out, give --where {}", shell_word(where));
  if (cause == Cause::vague) {
    return {cause, op, "the intervals were too wide to tell anything in " + counts,
            "Even a grossly wrong answer would have passed there. Narrower ranges of values may "
            "help." +
                remedy + (where.empty() ? "" : "."),
            where};
  }
  return {cause, op, counts + " could not be run" + commonest(tally.loss_reasons),
          "A bug that needs such a case would not be found." + remedy +
              (where.empty() ? "" : ", or put that in the device's `where`."),
          where};
}

void add_untested_groups(const std::string& op, const Tally& tally, Cause cause,
                         std::vector<Shortfall>& shortfalls) {
  const int64_t total = cause == Cause::vague ? tally.vague : tally.lost;
  int64_t explained = 0;
  for (const UntestedGroup& group : untested_groups(tally, cause)) {
    if (explained >= total || (explained > 0 && !group.can_be_declared)) break;
    explained += group.untested;
    if (!group.can_be_declared) {
      shortfalls.push_back(untested_cases(cause, op, tally, total, total + tally.tested(), "", ""));
      break;
    }
    const bool is_size = group.feature == kSizeFeature;
    const std::string which = is_size ? "of size " + join(in_order_of_size(group.values), " or ")
                                      : "with " + group.feature + "=" + join(group.values, " or ");
    shortfalls.push_back(untested_cases(cause, op, tally, group.untested, group.cases, which,
                                        condition_against(group, tally)));
    // What is left of a loss by size lies in the class that the limit cuts through.
    if (is_size) break;
  }
}

}  // namespace

std::string_view name_of(Cause cause) {
  constexpr std::string_view kNames[] = {"device-error",   "interrupted", "incomplete",
                                         "nothing-judged", "not-run",     "vague"};
  return kNames[static_cast<size_t>(cause)];
}

std::vector<Shortfall> shortfalls_of(const std::string& op, const Tally& tally, bool is_a_search) {
  // A device that only ever refuses has shown nothing, unless stored cases asked for just that.
  if (tally.answers() + (is_a_search ? 0 : tally.rejected) == 0) {
    // A chip may lack an operator that nobody named. Stored cases may all be declared away.
    const bool is_owed = tally.exhausted > 0 || (tally.is_named && (is_a_search || tally.lost > 0));
    if (!is_owed) return {};
    const Named<int64_t>& reasons = !tally.skip_reasons.empty()       ? tally.skip_reasons
                                    : !tally.declined_reasons.empty() ? tally.declined_reasons
                                                                      : tally.left_out_reasons;
    return {{Cause::nothing_judged, op,
             fmt::format("no answer was judged in {}{}", plural(tally.drawn(), "case"),
                         commonest(reasons)),
             "Nothing is known of this kernel."}};
  }
  std::vector<Shortfall> shortfalls;
  if (is_a_search) {
    add_untested_groups(op, tally, Cause::not_run, shortfalls);
  } else if (tally.lost > 0) {
    shortfalls.push_back(
        untested_cases(Cause::not_run, op, tally, tally.lost, tally.drawn(), "", ""));
  }
  if (tally.vague > 0 && tally.tested() == 0) {
    shortfalls.push_back(
        untested_cases(Cause::vague, op, tally, tally.vague, tally.answers(), "", ""));
  } else if (is_a_search) {
    add_untested_groups(op, tally, Cause::vague, shortfalls);
  }
  return shortfalls;
}

std::vector<Shortfall> shortfalls_of(const RunSummary& run) {
  std::vector<Shortfall> shortfalls;
  if (!run.device_error.empty()) shortfalls.push_back({Cause::device_error, "", run.device_error});
  if (run.was_interrupted && run.gaps.empty()) {
    const bool can_resume = run.parts.size() == 1 && run.parts.front().command == "check";
    shortfalls.push_back({Cause::interruption, "", "the run was interrupted",
                          can_resume ? "--resume goes on from here." : ""});
  }
  for (const std::string& gap : run.gaps) shortfalls.push_back({Cause::incomplete, "", gap});
  // Whatever else a stopped run lacks may be owed to the stop.
  if (!run.device_error.empty() || run.was_interrupted) return shortfalls;
  if (run.new_findings() == 0 && !run.has_judged())
    shortfalls.push_back({Cause::nothing_judged, "", "nothing was judged"});
  for (const auto& [op, tally] : run.operators) {
    for (Shortfall& each : shortfalls_of(op, tally, !run.parts.empty()))
      shortfalls.push_back(std::move(each));
  }
  return shortfalls;
}

std::string_view name_of(RunOutcome outcome) {
  constexpr std::string_view kNames[] = {"pass", "findings", "no-verdict"};
  return kNames[static_cast<size_t>(outcome)];
}

RunOutcome outcome_of(const RunSummary& run) {
  if (run.new_findings() > 0) return RunOutcome::findings;
  return shortfalls_of(run).empty() ? RunOutcome::pass : RunOutcome::no_verdict;
}

}  // namespace opsieve
