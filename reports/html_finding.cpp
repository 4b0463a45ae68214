#include "reports/html_finding.h"

#include "core/util/lists.h"
#include "core/util/words.h"
#include "reports/error_figure.h"
#include "reports/finding_text.h"

namespace opsieve {
namespace {

std::string case_label(const Finding& finding, size_t measurement) {
  if (measurement == 0) return "This case";
  return fmt::format("A larger case, of {}",
                     plural(finding.measurements[measurement].input_elements, "input element"));
}

Markup leniency_cell(const ToleranceResult* answer) {
  if (answer == nullptr) return {};
  constexpr std::string_view kWords[] = {"lets it pass", "needs a benchmark device", "catches it"};
  return styled("span", name_of(*answer), kWords[static_cast<size_t>(*answer)]);
}

Markup tolerance_table(const Finding& finding) {
  if (finding.measurements.empty()) return {};
  std::vector<Markup> headings = {"Vendor's rule"};
  for (size_t i = 0; i < finding.measurements.size(); ++i)
    headings.emplace_back(case_label(finding, i));
  std::vector<std::vector<Markup>> rows;
  for (const std::string& rule : finding.measurements.front().tolerances.names()) {
    std::vector<Markup>& row = rows.emplace_back(1, rule);
    for (const Measurement& each : finding.measurements)
      row.push_back(leniency_cell(each.tolerances.find(rule)));
  }
  return table("tolerances", headings, rows);
}

}  // namespace

Markup finding_article(const Finding& finding, const Catalog& catalog, const std::string& anchor) {
  const FindingText finding_text = text_of(finding, catalog);
  Markup body = tag("h3", finding_text.title) + "\n" +
                tag("pre", join(finding_text.arguments, "\n")) +
                styled("pre", "evidence", finding_text.evidence) + "\n";
  if (!finding_text.earlier_calls.empty())
    body += tag("pre", join(finding_text.earlier_calls, "\n"));
  std::vector<std::vector<Markup>> facts;
  facts.reserve(finding_text.facts.size() + finding_text.remarks.size() + 2);
  for (const auto& [label, text] : finding_text.facts) facts.push_back({label, text});
  for (const std::string& remark : finding_text.remarks) facts.push_back({"note", remark});
  facts.push_back({"vendor tolerances", finding_text.tolerances});
  if (!finding_text.history.empty()) facts.push_back({"search", finding_text.history});
  body += table("facts", {}, facts);
  for (size_t i = 0; i < finding.measurements.size(); ++i) {
    if (const auto& map = finding.measurements[i].errors)
      body += error_figure(*map, case_label(finding, i)) + "\n";
  }
  body += tolerance_table(finding);
  if (!finding_text.replay_command.empty())
    body += styled("pre", "command", finding_text.replay_command);
  return tag("article", {{"id", anchor}}, body) + "\n";
}

}  // namespace opsieve
