#include "campaign/report.h"

#include <algorithm>
#include <cctype>

#include "core/lists.h"

namespace opsieve {
namespace {

constexpr int64_t kMostValuesShown = 12;
constexpr size_t kMostExceptionsShown = 4;
constexpr int64_t kMostEarlierCallsShown = 3;
constexpr size_t kMostExcusesShown = 2;

// As " but [0, 64] = 1". Empty if there are too many to show.
std::optional<std::string> exceptions_to(const std::string& usual, const Tensor& values) {
  std::vector<std::string> others;
  const std::vector<double> all = values.values();
  for (int64_t i = 0; i < std::ssize(all) && others.size() <= kMostExceptionsShown; ++i) {
    if (i > 0 && all[i] == all[i - 1] && others.empty()) continue;
    const std::string value = format_number(values.dtype, all[i]);
    if (value != usual)
      others.push_back(format_shape(coordinates_of(i, values.shape)) + " = " + value);
  }
  if (others.size() > kMostExceptionsShown) return std::nullopt;
  return others.empty() ? "" : " but " + join(others, ", ");
}

std::string describe_values(const Case& c, const TensorSpec& spec, const Shape& shape) {
  const int64_t count = element_count(shape);
  if (count > kMostValuesShown && spec.values.kind != Recipe::Kind::literal) {
    return fmt::format(", {}", words_of(spec.values.kind).name);
  }
  const Tensor values = stored_values(c, spec, shape).expand(shape).dense();
  std::vector<std::string> shown;
  shown.reserve(kMostValuesShown + 1);
  for (int64_t i = 0; i < std::min(count, kMostValuesShown); ++i) {
    shown.push_back(format_number(spec.dtype, values.at(i)));
  }
  if (count > kMostValuesShown) {
    // The first may be exceptions themselves.
    for (const std::string& usual : {shown[0], shown[1], shown[2]}) {
      if (const auto others = exceptions_to(usual, values)) return ", all " + usual + *others;
    }
    shown.emplace_back("...");
  }
  return " = {" + join(shown, ", ") + "}";
}

std::vector<std::string> describe_arguments(const Case& c, const Schema& schema) {
  const Named<Shape> shapes = shapes_of(c, INT64_MAX);
  size_t width = 0;
  for (const auto& [name, shape] : shapes) width = std::max(width, name.size());
  std::vector<std::string> lines;
  for (const TensorArgument& argument : schema.tensors) {
    const TensorSpec* spec = c.tensors.find(argument.name);
    if (spec == nullptr) continue;
    const Shape& shape = shapes.at(argument.name);
    const std::string_view layout = kind_of(spec->layout);
    lines.push_back(fmt::format(
        "{:{}}  {}{}{}{}", argument.name, width, spec->dtype, format_shape(shape),
        layout == "dense" ? "" : fmt::format(" ({})", layout), describe_values(c, *spec, shape)));
  }
  std::vector<std::string> attributes;
  for (const auto& [name, value] : c.attributes) {
    attributes.push_back(name + " " + (value == Value("") ? "\"\"" : format_value(value)));
  }
  if (!attributes.empty()) lines.push_back(join(attributes, ", "));
  return lines;
}

std::string replay_command(const Finding& finding) {
  std::string command = "opsieve replay " + shell_word(finding.file.string());
  if (!finding.operator_file.empty()) command += " " + shell_word(finding.operator_file);
  command += " --device " + shell_word(finding.device.spec);
  const Chip chip = finding.target.chip;
  if (name_of(chip) != (finding.device.target.empty() ? "generic" : finding.device.target)) {
    command += fmt::format(" --target {}", name_of(chip));
  }
  if (finding.target.profile != Target::of(chip).profile)
    command += " --profile " + finding.target.profile.text();
  return command;
}

std::string plural(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

std::vector<std::pair<std::string, int64_t>> most_first(const Named<int64_t>& counts) {
  std::vector<std::pair<std::string, int64_t>> sorted(counts.begin(), counts.end());
  std::stable_sort(sorted.begin(), sorted.end(),
                   [](const auto& a, const auto& b) { return a.second > b.second; });
  return sorted;
}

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

std::string describe_conditions(const Conditions& conditions) {
  std::vector<std::string> texts;
  texts.reserve(conditions.size());
  for (const Condition& condition : conditions) texts.push_back(condition.describe());
  return texts.empty() ? "any case" : join(texts, "; ");
}

std::vector<std::string> describe_earlier_calls(const Finding& finding, const Catalog& catalog) {
  std::vector<std::string> lines;
  const auto& calls = finding.circumstances.earlier_calls;
  if (!calls) return lines;
  if (calls->empty()) lines.emplace_back("only as the first call of a process");
  for (const Case& call : *calls) {
    if (&call - calls->data() == kMostEarlierCallsShown) {
      lines.push_back(fmt::format(
          "and after {}", plural(std::ssize(*calls) - kMostEarlierCallsShown, "more call")));
      break;
    }
    lines.push_back("only after an earlier call of " + call.op + " with");
    for (const std::string& line : describe_arguments(call, catalog.at(call.op).schema()))
      lines.push_back("  " + line);
  }
  return lines;
}

// The other places where it shows.
std::string describe_symptoms(const Finding& finding) {
  std::vector<std::string> places;
  for (const Symptom& symptom : finding.symptoms) {
    if (symptom.is_at(finding.failure)) continue;
    add_once(places, fmt::format("{}{}{}", name_of(symptom.check),
                                 symptom.part.empty() ? "" : " of ", symptom.part));
  }
  return join(places, "; ");
}

}  // namespace

std::string describe(const Finding& finding, const Catalog& catalog) {
  std::vector<std::string> lines =
      describe_arguments(finding.minimal, catalog.at(finding.minimal.op).schema());
  const Failure& failure = finding.failure;
  lines.push_back(failure.evidence);
  if (!failure.extent.empty()) lines.push_back("wrong elements: " + failure.extent);
  if (!finding.also_breaks.empty())
    lines.push_back("also breaks: " + join(finding.also_breaks, "; "));
  if (const std::string others = describe_symptoms(finding); !others.empty())
    lines.push_back("also fails: " + others);
  if (!finding.conditions.empty())
    lines.push_back("only when: " + describe_conditions(finding.conditions));
  for (const Conditions& other : finding.alternatives)
    lines.push_back("or when: " + describe_conditions(other));
  if (const auto& rate = finding.circumstances.rate) {
    lines.push_back(fmt::format("only at times: {} of {}", with_commas(rate->failures),
                                plural(rate->calls, "call")));
  }
  for (std::string& line : describe_earlier_calls(finding, catalog))
    lines.push_back(std::move(line));
  for (const std::string& remark : finding.remarks) lines.push_back("note: " + remark);

  std::vector<std::string> history;
  if (finding.found_after_seconds)
    history.push_back(fmt::format("found after {:.2f} s", *finding.found_after_seconds));
  if (finding.original_elements > finding.input_elements()) {
    history.push_back(fmt::format("shrunk from {} to {}",
                                  plural(finding.original_elements, "element"),
                                  with_commas(finding.input_elements())));
  }
  if (!history.empty()) lines.push_back(join(history, "; "));
  if (!finding.file.empty()) lines.push_back(replay_command(finding));

  const std::string heading = fmt::format(
      "FAIL {} on {}: {}{}", finding.minimal.op, finding.device.spec, name_of(failure.check),
      failure.check == Check::invariant ? " (" + failure.part + ")" : "");
  return printable(heading + "\n" + join(lines, "\n"), "  ") + "\n";
}

std::string describe(const RunSummary& summary) {
  std::string text = describe_coverage(summary.operators) + describe_table(summary.operators);
  if (!summary.device.unsupported_checks.empty()) {
    text += fmt::format("not checked on this device: {}\n",
                        join(summary.device.unsupported_checks, ", "));
  }
  if (!summary.skipped.empty())
    text += fmt::format("skipped: {}\n", join(names_of(summary.skipped), ", "));
  for (const Finding& finding : summary.findings) {
    // These were learnt after the finding was printed.
    for (const Conditions& other : finding.alternatives) {
      if (finding.is_known || !finding.found_after_seconds) break;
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
  const int64_t found = summary.new_findings();
  const bool has_known = std::ssize(summary.findings) > found;
  return text + fmt::format("{} judged in {:.1f} s: {}\n", plural(summary.judged(), "case"),
                            summary.seconds,
                            found == 0 ? (has_known ? "no new findings" : "no findings")
                                       : plural(found, has_known ? "new finding" : "finding"));
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
           contains(std::string_view("_-+=:,./@%"), c);
  };
  if (!text.empty() && std::all_of(text.begin(), text.end(), is_plain)) return std::string(text);
  return "'" + join(split(text, '\''), "'\\''") + "'";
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
