#include "reports/finding_text.h"

#include <algorithm>

#include "core/util/lists.h"
#include "core/util/words.h"
#include "reports/value_text.h"

namespace opsieve {
namespace {

constexpr int64_t kMostEarlierCallsShown = 3;

std::string replay_command(const Finding& finding) {
  std::string command = "opsieve replay " + shell_word(finding.file.string());
  if (!finding.operator_file.empty()) command += " " + shell_word(finding.operator_file);
  if (finding.device.spec != kDumpDevice) command += " --device " + shell_word(finding.device.spec);
  const Chip chip = finding.target.chip;
  // A finding's file does not say which target its chip has by default.
  const std::string_view usual = finding.device.facts.contains("soc") ? "" : "generic";
  if (name_of(chip) != (finding.device.target.empty() ? usual : finding.device.target))
    command += fmt::format(" --target {}", name_of(chip));
  if (finding.target.profile != Target::of(chip).profile)
    command += " --profile " + finding.target.profile.text();
  return command;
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

std::vector<std::string> rules_that(ToleranceResult wanted, const Measurement& measurement) {
  std::vector<std::string> rules;
  for (const auto& [rule, answer] : measurement.tolerances) {
    if (answer == wanted) rules.push_back(rule);
  }
  return rules;
}

// As "4 of 5 rules also catch this; double benchmark needs a benchmark device to decide".
std::string describe_rules(const Measurement& measurement) {
  const size_t all = measurement.tolerances.size();
  const std::vector<std::string> missing = rules_that(ToleranceResult::passes, measurement);
  const std::vector<std::string> open = rules_that(ToleranceResult::depends, measurement);
  if (missing.size() == all) return fmt::format("all {} rules would miss this", all);
  if (!missing.empty())
    return fmt::format("{} of {} rules would miss this ({})", missing.size(), all,
                       join(missing, ", "));
  if (open.empty()) return fmt::format("all {} rules also catch this", all);
  return fmt::format("{} of {} rules also catch this; {} needs a benchmark device",
                     all - open.size(), all, join(open, ", "));
}

std::string describe_tolerances(const Finding& finding) {
  const std::vector<Measurement>& measured = finding.measurements;
  if (finding.failure.has_no_answer()) return "do not apply, because the device gave no answer";
  if (finding.is_invalid) return "do not apply, because an invalid case has no right answer";
  if (finding.failure.damage == DamageKind::shape) return "every rule also catches this";
  if (measured.empty())
    return finding.version.empty() ? "not measured; replay the finding to measure" : "not measured";
  std::string minimal = describe_rules(measured.front());
  const std::vector<std::string> larger = rules_that(ToleranceResult::passes, measured.back());
  if (larger == rules_that(ToleranceResult::passes, measured.front())) return minimal;
  return fmt::format("{}; in a larger case, {} of {} would miss it", minimal, larger.size(),
                     measured.back().tolerances.size());
}

std::string ulps_text(double ulps) {
  return ulps >= 1000 && ulps < 1e9 ? with_commas(std::llround(ulps)) : fmt::format("{:.3g}", ulps);
}

std::string describe_history(const Finding& finding) {
  std::vector<std::string> history;
  if (finding.found_after_seconds)
    history.push_back(fmt::format("found after {:.2f} s", *finding.found_after_seconds));
  if (finding.original_elements > finding.input_elements()) {
    history.push_back(fmt::format("shrunk from {} to {}",
                                  plural(finding.original_elements, "input element"),
                                  with_commas(finding.input_elements())));
  }
  return join(history, "; ");
}

}  // namespace

FindingText text_of(const Finding& finding, const Catalog& catalog) {
  const Failure& failure = finding.failure;
  FindingText finding_text{
      .title = fmt::format(
          "{} on {}: {}{}", finding.minimal.op, finding.device.spec, name_of(failure.check),
          is_one_of(failure.check, {Check::invariant, Check::sanitizer}) ? " (" + failure.part + ")"
                                                                         : ""),
      .arguments = describe_arguments(finding.minimal, catalog.at(finding.minimal.op).schema()),
      .evidence = failure.evidence,
      .earlier_calls = describe_earlier_calls(finding, catalog),
      .remarks = finding.remarks,
      .tolerances = describe_tolerances(finding),
      .history = describe_history(finding),
      .replay_command = finding.file.empty() ? "" : replay_command(finding)};
  const auto add = [&](std::string_view label, const std::string& text) {
    if (!text.empty()) finding_text.facts.emplace_back(label, text);
  };
  add("wrong elements", failure.extent);
  add("also breaks", join(finding.also_breaks, "; "));
  add("also fails", describe_symptoms(finding));
  if (!finding.conditions.empty()) add("only when", describe_conditions(finding.conditions));
  for (const Conditions& other : finding.alternatives) add("or when", describe_conditions(other));
  add("possibly related", join(finding.possibly_related, ", "));
  if (const auto& rate = finding.circumstances.rate) {
    add("only at times",
        fmt::format("fails in {} of {}", with_commas(rate->failures), plural(rate->calls, "call")));
  }
  return finding_text;
}

std::vector<std::string> FindingText::lines() const {
  std::vector<std::string> all = arguments;
  all.push_back(evidence);
  for (const auto& [label, text] : facts) all.push_back(fmt::format("{}: {}", label, text));
  all.insert(all.end(), earlier_calls.begin(), earlier_calls.end());
  for (const std::string& remark : remarks) all.push_back("note: " + remark);
  all.push_back("vendor tolerances: " + tolerances);
  if (!history.empty()) all.push_back(history);
  if (!replay_command.empty()) all.push_back(replay_command);
  return all;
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

std::string describe_conditions(const Conditions& conditions) {
  std::vector<std::string> texts;
  texts.reserve(conditions.size());
  for (const Condition& condition : conditions) texts.push_back(condition.describe());
  return texts.empty() ? "any case" : join(texts, "; ");
}

std::string describe_error(const ErrorMap& map) {
  std::string text = fmt::format("{} of {} elements wrong", with_commas(map.wrong_elements()),
                                 with_commas(element_count(map.shape)));
  const int64_t not_finite = map.wrong.back();
  if (not_finite < map.wrong_elements()) {
    text += fmt::format(", by up to {} ULP", ulps_text(map.most_ulps));
    if (map.most_ulps_outside < map.most_ulps - 1)
      text +=
          fmt::format(" ({} ULP outside the allowed interval)", ulps_text(map.most_ulps_outside));
  }
  if (not_finite > 0)
    text += fmt::format("; NaN or an infinity is involved in {} of them", with_commas(not_finite));
  return text;
}

}  // namespace opsieve
