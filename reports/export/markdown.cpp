#include "core/util/lists.h"
#include "reports/export/exports.h"
#include "reports/finding_text.h"
#include "reports/legible.h"

// Whatever came from a user or a device is set as code, where markup, links and mentions are text.
namespace opsieve {
namespace {

// Trackers take about 64 KiB in all.
constexpr size_t kMostBytesAttached = 24000;

std::string fence_for(std::string_view text, size_t fewest) {
  size_t run = 0;
  for (const char c : text) {
    run = c == '`' ? run + 1 : 0;
    fewest = std::max(fewest, run + 1);
  }
  return std::string(fewest, '`');
}

std::string code(std::string_view text) {
  const std::string line = text.empty() ? " " : join(split(legible(text), '\n'), "\\n");
  return fmt::format("{0}{1}{2}{1}{0}", fence_for(line, 1), contains(line, '`') ? " " : "", line);
}

std::string block(std::string_view language, std::string_view text) {
  if (text.ends_with('\n')) text.remove_suffix(1);
  return fmt::format("{0}{1}\n{2}\n{0}\n\n", fence_for(text, 3), language, legible(text));
}

std::string folded(std::string_view summary, std::string_view language, const std::string& text) {
  if (text.size() > kMostBytesAttached) return "";
  return fmt::format("<details><summary>{}</summary>\n\n{}</details>\n\n", summary,
                     block(language, text));
}

std::string item(std::string_view label, std::string_view text) {
  return fmt::format("- {}: {}\n", label, code(text));
}

std::string what_happens(const Finding& finding, const FindingText& finding_text) {
  std::vector<std::string> lines = finding_text.arguments;
  lines.insert(lines.end(), {"", finding_text.evidence});
  std::string text = "## What happens\n\n" + block("text", join(lines, "\n"));
  if (finding.failure.depends_on_values()) {
    text +=
        "No tolerance was chosen. What is allowed holds the result of every correct kernel, in any "
        "order of operations.\n\n";
  }
  if (!finding.measurements.empty() && finding.measurements.front().errors)
    text += item("error", describe_error(*finding.measurements.front().errors));
  for (const std::string& remark : finding_text.remarks) text += item("note", remark);
  return text + item("the vendor's tolerance rules", finding_text.tolerances) + "\n";
}

std::string conditions(const Finding& finding, const FindingText& finding_text) {
  std::string text = "## Conditions\n\n";
  for (const auto& [label, fact] : finding_text.facts) text += item(label, fact);
  if (!finding.recurs) {
    text += "- It was seen once, and nothing brought it back.\n";
  } else if (finding.conditions.empty()) {
    text += "- No condition was found.\n";
  }
  text += "\n";
  if (!finding_text.earlier_calls.empty())
    text += block("text", join(finding_text.earlier_calls, "\n"));
  return text;
}

std::string environment(const Finding& finding) {
  std::string text = "## Environment\n\n" + item("device", finding.device.spec);
  const std::string own_library = "library." + finding.minimal.op;
  for (const auto& [name, fact] : finding.device.facts) {
    if (name == own_library || !name.starts_with("library.")) text += item(code(name), fact);
  }
  text += item("chip's contract", name_of(finding.target.chip)) +
          item("arithmetic", finding.target.profile.text());
  return text + item("found by opsieve", finding.version.empty() ? "0.1.0" : finding.version) +
         "\n";
}

// A C++ program for aclnn or a plugin, if one can be made; else a Python test.
std::string stand_alone(const Reproduction& reproduction) {
  const auto attach = [&](std::string_view kind, std::string_view language, auto write) {
    try {
      return folded(fmt::format("A {} that needs no opsieve", kind), language, write(reproduction));
    } catch (const InputError&) {
      return std::string();  // the report is of use without one
    }
  };
  const bool is_native = is_one_of(reproduction.device.kind, {"aclnn", "sim", "plugin"});
  const std::string program = is_native ? attach("C++ program", "cpp", cpp_program) : "";
  return program.empty() ? attach("Python test", "python", python_test) : program;
}

std::string how_to_reproduce(const Reproduction& reproduction) {
  Finding attached = *reproduction.finding();
  attached.file = file_name_of(attached.minimal);
  attached.measurements.clear();
  Json json = case_json(attached.minimal);
  json.set("finding", finding_json(attached));
  const std::string file = folded("The case file", "json", json.text());
  return fmt::format("## To reproduce\n\n{}With opsieve, and {} as {}:\n\n{}{}",
                     stand_alone(reproduction),
                     file.empty() ? "the finding's files, which are too long to show here,"
                                  : "the case file below",
                     code(attached.file.string()),
                     block("sh", text_of(attached, reproduction.catalog).replay_command), file);
}

}  // namespace

std::string markdown_report(const Reproduction& reproduction) {
  const Finding* finding = reproduction.finding();
  if (finding == nullptr)
    throw InputError(
        "is a case, but no finding: `opsieve minimize` makes one of a case that fails");
  const FindingText finding_text = text_of(*finding, reproduction.catalog);
  std::string text = fmt::format("# {} fails the {} check on {}\n\n", code(finding->minimal.op),
                                 name_of(finding->failure.check), code(finding->device.spec)) +
                     what_happens(*finding, finding_text) + conditions(*finding, finding_text) +
                     environment(*finding) + how_to_reproduce(reproduction);
  text.pop_back();
  return text;
}

}  // namespace opsieve
