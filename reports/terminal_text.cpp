#include "reports/terminal_text.h"

#include <algorithm>

#include "campaign/record/length_labels.h"
#include "campaign/record/shortfalls.h"
#include "core/util/lists.h"
#include "core/util/words.h"

namespace opsieve {
namespace {

// Below this, compiling is not worth a line.
constexpr double kNotableCompileSeconds = 5;

std::string describe_bounds(const std::string& name, const Tally& tally) {
  std::string text;
  // Hostile values make a few cases of any operator vague, which is not worth a line.
  if (tally.vague > 0 && 10 * tally.vague >= tally.answers()) {
    text += fmt::format("{}: in {}% of the cases, the intervals were too wide to catch an error\n",
                        name, 100 * tally.vague / std::max(tally.answers(), tally.vague));
  }
  const Sharpness& sharpness = tally.sharpness;
  if (sharpness.estimated > 0 && 100 * sharpness.estimated >= sharpness.elements) {
    text +=
        fmt::format("{}: {}% of the elements were judged by an estimated bound\n", name,
                    100 * sharpness.estimated / std::max(sharpness.elements, sharpness.estimated));
  }
  if (sharpness.sampled_cases > 0) {
    text += fmt::format(
        "{}: in {}, only a sample of the elements that differed from the golden got intervals\n",
        name, plural(sharpness.sampled_cases, "large case"));
  }
  return text;
}

// The commonest few, each as "anti_quant: 3 cases not run: out of memory".
std::string describe_reasons(const std::string& name, const Named<int64_t>& reasons,
                             std::string_view fate, size_t most) {
  std::string text;
  for (const auto& [reason, count] : most_first(reasons)) {
    if (most-- == 0) break;
    text += printable(fmt::format("{}: {} {}: {}\n", name, plural(count, "case"), fate, reason));
  }
  return text;
}

std::string describe_table(const Named<Tally>& operators) {
  if (operators.empty()) return "";
  constexpr std::string_view kRow = "{:<{}} {:>9} {:>8} {:>8} {:>9} {:>11} {:>6}\n";
  size_t width = 0;
  for (const auto& [name, tally] : operators) width = std::max(width, name.size());
  std::string text = fmt::format(kRow, "", width, "judged", "invalid", "failed", "declined",
                                 "unsupported", "sharp");
  for (const auto& [name, tally] : operators) {
    const auto [judged, invalid, failed, declined, unsupported, sharp] = counts_in_words(tally);
    text += fmt::format(kRow, name, width, judged, invalid, failed, declined, unsupported, sharp);
  }
  return text;
}

std::string describe_unjudged(const RunSummary& summary) {
  std::string text;
  for (const auto& [name, tally] : summary.operators) {
    if (tally.exhausted > 0)
      text += fmt::format("{}: {} ran out of memory or did not compile\n", name,
                          plural(tally.exhausted, "case"));
    if (tally.answers() == 0) text += fmt::format("{}: no answer was judged\n", name);
    text += describe_bounds(name, tally) + describe_reasons(name, tally.skip_reasons, "not run", 2);
    // Each stored case has had a line of its own.
    if (summary.parts.empty()) continue;
    text += describe_reasons(name, tally.declined_reasons, "declined", 1) +
            describe_reasons(name, tally.left_out_reasons, "left out", 2);
  }
  return text;
}

// As "; sizes not reached: huge, vast", with the operators if they differ in that.
std::string describe_sizes_not_reached(const RunSummary& summary) {
  Named<std::vector<std::string>> operators_by_sizes;
  size_t searched = 0;
  for (const auto& [name, tally] : summary.operators) {
    if (tally.answers() == 0 && tally.unsupported + tally.declined > 0)
      continue;  // the device lacks it
    ++searched;
    const std::string sizes = join(tally.sizes_not_reached(), ", ");
    if (sizes.empty()) continue;
    if (!operators_by_sizes.contains(sizes)) operators_by_sizes.set(sizes, {});
    operators_by_sizes.at(sizes).push_back(name);
  }
  std::vector<std::string> parts;
  for (const auto& [sizes, names] : operators_by_sizes)
    parts.push_back(names.size() == searched ? sizes : sizes + " (" + join(names, ", ") + ")");
  return parts.empty() ? "" : "; sizes not reached: " + join(parts, "; ");
}

// The device's own error is left to stderr.
std::string describe_shortfalls(const RunSummary& summary) {
  std::string text;
  for (const Shortfall& each : shortfalls_of(summary)) {
    if (each.cause != Shortfall::Cause::device_error)
      text += printable("incomplete: " + describe(each), "  ") + "\n";
  }
  return text;
}

// The size, the main dtype, and each attribute whose values are words. Numbers, optional inputs,
// other dtypes and the features of one tensor are left to the JSON.
bool is_main_choice(const std::string& feature, const Named<int64_t>& counts) {
  const auto is_word = [](const std::string& label) {
    const Value value = parse_value(label);
    return !is_none(value) && !number_of(value) && label != "given";
  };
  return !contains(feature, '.') && !feature.ends_with("_dtype") &&
         std::ranges::all_of(counts.names(), is_word);
}

std::string describe_coverage(const Named<Tally>& operators) {
  std::string text;
  for (const auto& [name, tally] : operators) {
    if (!tally.coverage.empty()) text += fmt::format("answers judged for {}\n", name);
    for (const auto& [feature, counts] : tally.coverage) {
      if (!is_main_choice(feature, counts) && !is_about_lengths(feature)) continue;
      std::vector<std::string> parts;
      for (const auto& [value, count] : most_first(counts))
        parts.push_back(printable(value) + " " + with_commas(count));
      text += fmt::format("  {:<12} {}\n", feature, join(parts, "  "));
    }
  }
  return text.empty() ? text : text + "\n";
}

// The first few, as "1, 2, 3 and 4 more".
std::string list_some(std::vector<std::string> items) {
  constexpr size_t kMostListed = 12;
  const size_t more = items.size() - std::min(items.size(), kMostListed);
  items.resize(items.size() - more);
  return join(items, ", ") + (more > 0 ? fmt::format(" and {} more", more) : "");
}

// As "57-60", where no line between the two was reached.
std::vector<std::string> missed_ranges(const KernelCoverage::Points& lines) {
  std::vector<std::string> ranges;
  std::optional<uint64_t> first;
  for (const auto& [line, is_reached] : lines) {
    if (is_reached) {
      first.reset();
    } else if (first) {
      ranges.back() = fmt::format("{}-{}", *first, line);
    } else {
      ranges.push_back(std::to_string(first.emplace(line)));
    }
  }
  return ranges;
}

std::string describe_kernel_coverage(const KernelCoverage& coverage) {
  if (coverage.empty()) return "";
  const auto keys = [&](bool are_reached) {
    const auto spell = [](uint64_t key) { return std::to_string(key); };
    const std::vector<uint64_t> numbers = numbers_of(coverage.keys, are_reached);
    return numbers.empty() ? "none" : list_some(transformed(numbers, spell));
  };
  int64_t reached = 0;
  int64_t all = 0;
  std::string missed;
  for (const auto& [file, lines] : coverage.lines_by_file) {
    const auto here = std::ssize(numbers_of(lines, true));
    reached += here;
    all += std::ssize(lines);
    if (here < std::ssize(lines))
      missed += fmt::format("  missed in {}: {}\n", file,
                            here == 0 ? "every line" : list_some(missed_ranges(lines)));
  }
  return printable(
      fmt::format("tiling keys reached: {}; missed: {}\nkernel lines reached: {} of {}\n{}\n",
                  keys(true), keys(false), with_commas(reached), with_commas(all), missed));
}

}  // namespace

std::string describe(const Finding& finding, const Catalog& catalog) {
  const FindingText finding_text = text_of(finding, catalog);
  return printable("FAIL " + finding_text.title + "\n" + join(finding_text.lines(), "\n"), "  ") +
         "\n";
}

std::string describe(const Replayed& replayed) {
  return printable(fmt::format("{:<7} {}{}{}", name_of(replayed.result), replayed.file.string(),
                               replayed.reason.empty() ? "" : ": ", replayed.reason)) +
         "\n";
}

std::string describe(const Shortfall& shortfall) {
  return (shortfall.op.empty() ? "" : shortfall.op + ": ") + shortfall.message +
         (shortfall.advice.empty() ? "" : "\n" + shortfall.advice);
}

std::array<std::string, 6> counts_in_words(const Tally& tally) {
  const Sharpness& sharpness = tally.sharpness;
  return {with_commas(tally.judged()),
          with_commas(tally.rejected),
          with_commas(tally.failed),
          with_commas(tally.declined),
          with_commas(tally.unsupported),
          sharpness.elements > 0 ? fmt::format("{}%", 100 * sharpness.sharp / sharpness.elements)
                                 : "-"};
}

std::string describe_facts(const Named<std::string>& facts) {
  std::vector<std::string> parts;
  for (const auto& [name, fact] : facts) {
    // Those of each operator, such as library.mhc_pre, are left to the JSON and the findings.
    if (!contains(name, '.')) parts.push_back(fmt::format("{} {}", name, fact));
  }
  return parts.empty() ? "" : " (" + join(parts, ", ") + ")";
}

std::string describe_device(const RunSummary& summary) {
  std::string text = "device " + summary.device.spec + describe_facts(summary.device.facts);
  text += fmt::format(", target {}", name_of(summary.target.chip));
  if (summary.target.profile != Target::of(summary.target.chip).profile)
    text += ", profile " + summary.target.profile.text();
  if (summary.seed) text += fmt::format(", seed {}", *summary.seed);
  if (!summary.device.where.empty()) text += ", only " + join(summary.device.where, " and ");
  const std::string& notice = summary.device.notice;
  return printable((notice.empty() ? "" : notice + "\n") + text) + "\n";
}

std::string describe_caveats(const RunSummary& summary) {
  std::string text = describe_unjudged(summary);
  if (summary.compile_seconds >= kNotableCompileSeconds)
    text += fmt::format("compiling took {:.0f} s, which is not counted as search time\n",
                        summary.compile_seconds);
  if (!summary.device.unsupported_checks.empty()) {
    text += fmt::format("not checked on this device: {}\n",
                        join(summary.device.unsupported_checks, ", "));
  }
  if (!summary.skipped.empty())
    text += fmt::format("skipped: {}\n", join(names_of(summary.skipped), ", "));
  for (const Finding& finding : summary.findings) {
    if (!finding.is_known) continue;
    text += fmt::format("known: {} ({})\n", printable(finding.file.string()),
                        plural(finding.failing_cases, "failing case"));
  }
  for (const Finding& finding : summary.fixed) {
    text +=
        fmt::format("fixed: {} no longer fails on this device\n", printable(finding.file.string()));
  }
  if (summary.failures_not_pursued > 0) {
    text +=
        fmt::format("not shrunk: {} that matched no finding. Fix the bugs above, and run again\n",
                    plural(summary.failures_not_pursued, "more failing case"));
  }
  for (const std::string& note : summary.notes) text += printable("note: " + note) + "\n";
  return text;
}

std::string describe_outcome(const RunSummary& summary) {
  const int64_t found = summary.new_findings();
  const bool has_known = std::ssize(summary.findings) > found;
  std::string findings = found == 0 ? (has_known ? "no new findings" : "no findings")
                                    : plural(found, has_known ? "new finding" : "finding");
  if (summary.operators.empty() && found > 0) return findings + ", with no record of the run";
  const RunOutcome outcome = outcome_of(summary);
  return fmt::format("{} judged in {:.1f} s: {}{}", plural(summary.judged(), "case"),
                     summary.seconds, outcome == RunOutcome::no_verdict ? "no verdict" : findings,
                     outcome == RunOutcome::pass ? describe_sizes_not_reached(summary) : "");
}

std::string describe(const RunSummary& summary) {
  return describe_coverage(summary.operators) + describe_kernel_coverage(summary.kernel_coverage) +
         describe_table(summary.operators) + describe_caveats(summary) +
         describe_shortfalls(summary) + printable(describe_outcome(summary)) + "\n";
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
