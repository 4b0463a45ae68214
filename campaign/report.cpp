#include "campaign/report.h"

#include <algorithm>

#include "core/lists.h"

namespace opsieve {
namespace {

constexpr size_t kMostExcusesShown = 2;

// Hostile values make a few cases of any operator vague, which is not worth a line.
std::string describe_vagueness(const std::string& name, const Tally& tally) {
  const int64_t answers = tally.passed + tally.failed;
  std::vector<std::string> choices;
  for (const auto& [feature, counts] : tally.vague_coverage) {
    for (const auto& [value, count] : counts) {
      if (count >= 10 && 10 * count >= 8 * tally.coverage.at(feature).at(value) &&
          10 * tally.vague < 8 * answers)
        choices.push_back(printable(fmt::format("{}={}", feature, value)));
    }
  }
  if (tally.vague == 0 || (10 * tally.vague < answers && choices.empty())) return "";
  return fmt::format("{}: the intervals were too wide to tell anything in {}% of the cases{}{}\n",
                     name, 100 * tally.vague / answers,
                     choices.empty() ? "" : ", and in most with ", join(choices, " or "));
}

std::string describe_table(const Named<Tally>& operators) {
  if (operators.empty()) return "";
  constexpr std::string_view kRow = "{:<{}} {:>9} {:>8} {:>8} {:>9} {:>11} {:>6}\n";
  size_t width = 0;
  for (const auto& [name, tally] : operators) width = std::max(width, name.size());
  std::string text = fmt::format(kRow, "", width, "judged", "invalid", "failed", "declined",
                                 "unsupported", "sharp");
  for (const auto& [name, tally] : operators) {
    const Sharpness& sharpness = tally.sharpness;
    text += fmt::format(
        kRow, name, width, with_commas(tally.judged()), with_commas(tally.rejected),
        with_commas(tally.failed), with_commas(tally.declined), with_commas(tally.unsupported),
        sharpness.elements > 0 ? fmt::format("{}%", 100 * sharpness.sharp / sharpness.elements)
                               : "-");
  }
  return text;
}

std::string describe_shortfalls(const Named<Tally>& operators) {
  std::string text;
  for (const auto& [name, tally] : operators) {
    if (tally.exhausted > 0)
      text += fmt::format("{}: {} ran out of memory or did not compile\n", name,
                          plural(tally.exhausted, "case"));
    if (tally.passed + tally.failed == 0) text += fmt::format("{}: no answer was judged\n", name);
    text += describe_vagueness(name, tally);
    size_t shown = 0;
    for (const auto& [excuse, count] : most_first(tally.excuses)) {
      if (++shown > kMostExcusesShown) break;
      text += fmt::format("{}: {} not run: {}\n", name, plural(count, "case"), printable(excuse));
    }
  }
  return text;
}

// Sizes, the main dtype and the modes. The JSON has every other choice too.
std::string describe_coverage(const Named<Tally>& operators) {
  std::string text;
  for (const auto& [name, tally] : operators) {
    if (!tally.coverage.empty()) text += fmt::format("answers judged for {}\n", name);
    for (const auto& [feature, counts] : tally.coverage) {
      if (!is_one_of(feature, {"size", "dtype", "layout", "repeats"}) && !feature.ends_with("mode"))
        continue;
      std::vector<std::string> parts;
      for (const auto& [value, count] : most_first(counts))
        parts.push_back(printable(value) + " " + with_commas(count));
      text += fmt::format("  {:<12} {}\n", feature, join(parts, "  "));
    }
  }
  return text.empty() ? text : text + "\n";
}

}  // namespace

std::string describe(const Finding& finding, const Catalog& catalog) {
  const Account account = account_of(finding, catalog);
  return printable("FAIL " + account.title + "\n" + join(account.lines(), "\n"), "  ") + "\n";
}

std::string describe(const Replayed& replayed) {
  return printable(fmt::format("{:<7} {}{}{}", name_of(replayed.result), replayed.file.string(),
                               replayed.reason.empty() ? "" : ": ", replayed.reason)) +
         "\n";
}

std::string describe_device(const RunSummary& summary) {
  std::vector<std::string> facts;
  for (const auto& [name, fact] : summary.device.facts) {
    // Those of each operator, such as library.mhc_pre, are left to the JSON and the findings.
    if (name.find('.') == std::string::npos) facts.push_back(fmt::format("{} {}", name, fact));
  }
  std::string text =
      "device " + summary.device.spec + (facts.empty() ? "" : " (" + join(facts, ", ") + ")");
  text += fmt::format(", target {}", name_of(summary.target.chip));
  if (summary.target.profile != Target::of(summary.target.chip).profile)
    text += ", profile " + summary.target.profile.text();
  if (summary.seed) text += fmt::format(", seed {}", *summary.seed);
  if (!summary.device.where.empty()) text += ", only " + join(summary.device.where, " and ");
  const std::string& notice = summary.device.notice;
  return printable((notice.empty() ? "" : notice + "\n") + text) + "\n";
}

std::string describe_caveats(const RunSummary& summary, bool were_printed_as_found) {
  std::string text = describe_shortfalls(summary.operators);
  if (!summary.device.unsupported_checks.empty()) {
    text += fmt::format("not checked on this device: {}\n",
                        join(summary.device.unsupported_checks, ", "));
  }
  if (!summary.skipped.empty())
    text += fmt::format("skipped: {}\n", join(names_of(summary.skipped), ", "));
  for (const Finding& finding : summary.findings) {
    // These were learnt after the finding was printed.
    for (const Conditions& other : finding.alternatives) {
      if (finding.is_known || !finding.found_after_seconds || !were_printed_as_found) break;
      text += printable(fmt::format("{} also fails when: {}\n", finding.file.string(),
                                    describe_conditions(other)));
    }
    if (!finding.is_known) continue;
    text += fmt::format("known: {} ({})\n", printable(finding.file.string()),
                        plural(finding.failing_cases, "failing case"));
  }
  for (const Finding& finding : summary.fixed) {
    text +=
        fmt::format("fixed: {} no longer fails on this device\n", printable(finding.file.string()));
  }
  if (summary.failures_not_pursued > 0) {
    text += fmt::format("{} matched no finding, and were not shrunk: fix some bugs first\n",
                        plural(summary.failures_not_pursued, "more failing case"));
  }
  for (const std::string& note : summary.notes) text += printable("note: " + note) + "\n";
  for (const std::string& gap : summary.gaps) text += printable("incomplete: " + gap) + "\n";
  return text;
}

std::string describe_outcome(const RunSummary& summary) {
  const int64_t found = summary.new_findings();
  const bool has_known = std::ssize(summary.findings) > found;
  std::string findings = found == 0 ? (has_known ? "no new findings" : "no findings")
                                    : plural(found, has_known ? "new finding" : "finding");
  if (summary.operators.empty() && found > 0) return findings + ", with no record of the run";
  return fmt::format("{} judged in {:.1f} s: {}", plural(summary.judged(), "case"), summary.seconds,
                     findings);
}

std::string describe(const RunSummary& summary, bool were_printed_as_found) {
  return describe_coverage(summary.operators) + describe_table(summary.operators) +
         describe_caveats(summary, were_printed_as_found) + describe_outcome(summary) + "\n";
}

std::vector<std::pair<std::string, int64_t>> most_first(const Named<int64_t>& counts) {
  std::vector<std::pair<std::string, int64_t>> sorted(counts.begin(), counts.end());
  std::stable_sort(sorted.begin(), sorted.end(),
                   [](const auto& a, const auto& b) { return a.second > b.second; });
  return sorted;
}

std::string printable(std::string_view text, std::string_view indent) {
  std::string result;
  for (const char c : text) {
    const bool is_control = static_cast<unsigned char>(c) < ' ' || c == '\x7f';
    result += is_control && c != '\n' && c != '\t' ? fmt::format("\\x{:02x}", static_cast<int>(c))
                                                   : std::string(1, c);
    if (c == '\n') result += indent;
  }
  return result;
}

}  // namespace opsieve
