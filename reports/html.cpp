#include "core/util/lists.h"
#include "core/util/words.h"
#include "reports/html_finding.h"
#include "reports/html_style.h"
#include "reports/reports.h"
#include "reports/terminal_text.h"

namespace opsieve {
namespace {

// A replay of a large table may fail in every row, and a browser must still open the page.
constexpr size_t kMostArticles = 200;
constexpr size_t kMostRows = 2000;

Markup section(std::string_view id, std::string_view heading, const Markup& content) {
  if (content.empty()) return {};
  return tag("section", {{"id", std::string(id)}}, tag("h2", heading) + "\n" + content) + "\n";
}

Markup cut_table(std::string_view style, const std::vector<Markup>& headings, Rows rows) {
  if (rows.size() <= kMostRows) return rows.empty() ? Markup() : table(style, headings, rows);
  const std::string rest = with_commas(static_cast<int64_t>(rows.size() - kMostRows));
  rows.resize(kMostRows);
  return table(style, headings, rows) +
         tag("p", rest + " more rows are in the JSON and JUnit reports.");
}

Markup header(const RunSummary& summary) {
  const RunOutcome outcome = outcome_of(summary);
  const std::string_view style = outcome == RunOutcome::findings ? "bad"
                                 : outcome == RunOutcome::pass   ? "good"
                                                                 : "open";
  Markup top = styled("h1", style, describe_outcome(summary)) + "\n";
  for (const Shortfall& each : shortfalls_of(summary))
    top += styled("p", "open", "Incomplete: " + describe(each));
  const DeviceInfo& device = summary.device;
  Rows rows = {{"device", device.spec},
               {"target", name_of(summary.target.chip)},
               {"profile", summary.target.profile.text()}};
  if (summary.seed) rows.push_back({"seed", std::to_string(*summary.seed)});
  if (!device.notice.empty()) rows.push_back({"note", device.notice});
  for (const auto& [name, fact] : device.facts) {
    if (name.find('.') == std::string::npos) rows.push_back({name, fact});
  }
  return tag("header", top + table("facts", {}, rows)) + "\n";
}

Markup findings(const RunSummary& summary, const Catalog& catalog) {
  Rows index;
  Markup articles;
  for (const Finding& finding : summary.findings) {
    if (finding.is_known) continue;
    const std::string anchor = fmt::format("finding-{}", index.size() + 1);
    Markup name = finding.file.filename().string();
    if (index.size() < kMostArticles) {
      articles += finding_article(finding, catalog, anchor);
      name = tag("a", {{"href", "#" + anchor}}, name);
    }
    index.push_back({name, name_of(finding.failure.check), describe_conditions(finding.conditions),
                     finding.failing_cases > 0 ? with_commas(finding.failing_cases) : ""});
  }
  if (index.empty()) return {};
  articles += styled("p", "faint",
                     "A ULP is the gap between two neighbouring numbers of the output's dtype, at "
                     "the exact result. Near zero the gap is tiny, so a small error is many ULP.");
  if (index.size() == 1) return articles;
  return cut_table("findings", {"Finding", "Check", "When", "Failing cases"}, index) + articles;
}

Markup counts(const RunSummary& summary) {
  Rows rows;
  for (const auto& [name, tally] : summary.operators) {
    rows.push_back({name});
    for (const std::string& cell : counts_in_words(tally)) rows.back().emplace_back(cell);
  }
  Markup caveats;
  for (const std::string& line : split(describe_caveats(summary), '\n')) {
    if (!line.empty()) caveats += tag("li", line);
  }
  return cut_table("numbers",
                   {"Operator", "Judged", "Invalid", "Failed", "Declined", "Unsupported", "Sharp"},
                   rows) +
         (caveats.empty() ? Markup() : tag("ul", caveats));
}

// Each is filled to its share of the operator's answers.
Markup choices(const Named<int64_t>& counts, int64_t answers) {
  Markup list;
  for (const auto& [value, count] : most_first(counts)) {
    const int64_t share = std::min<int64_t>(100, 100 * count / std::max<int64_t>(answers, 1));
    list += tag("span", {{"class", "choice"}, {"style", fmt::format("--share:{}%", share)}},
                value + tag("i", " " + with_commas(count)));
  }
  return list;
}

Markup coverage(const RunSummary& summary) {
  Markup all;
  for (const auto& [name, tally] : summary.operators) {
    const int64_t answers = tally.answers();
    Rows rows;
    for (const auto& [feature, values] : tally.coverage)
      rows.push_back({feature, choices(values, answers)});
    if (!tally.invariants.empty())
      rows.push_back({"invariants", choices(tally.invariants, answers)});
    if (rows.empty()) continue;
    all +=
        tag("details", {{"open", ""}},
            tag("summary", name + ": " + plural(answers, "answer")) + table("coverage", {}, rows));
  }
  return all;
}

Markup stored_cases(const RunSummary& summary) {
  Rows rows;
  for (const bool is_ok : {false, true}) {
    for (const Replayed& each : summary.replayed) {
      if ((each.result == Replayed::Result::ok) == is_ok)
        rows.push_back({each.file.string(), name_of(each.result), each.reason});
    }
  }
  return cut_table("findings", {"File", "Result", "Why"}, rows);
}

Markup parts(const RunSummary& summary) {
  Rows rows;
  for (const RunPart& part : summary.parts) {
    const std::string* seed = part.terms.find("--seed");
    rows.push_back({part.command + " " + part.limit, part.device, seed != nullptr ? *seed : "",
                    part.shard.text(), with_commas(part.cases), fmt::format("{:.1f}", part.seconds),
                    part.is_finished ? "yes" : "no"});
  }
  if (rows.size() < 2) return {};
  return cut_table("numbers", {"Run", "Device", "Seed", "Shard", "Cases", "Seconds", "Finished"},
                   rows);
}

Markup versions(const RunSummary& summary) {
  Rows rows = {{"opsieve", OPSIEVE_VERSION}};
  for (const auto& [name, fact] : summary.device.facts) {
    if (name.find('.') != std::string::npos) rows.push_back({name, fact});
  }
  return table("facts", {}, rows);
}

}  // namespace

std::string html_report(const RunSummary& summary, const Catalog& catalog) {
  const Markup head = Markup::verbatim(R"(
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
)") + tag("title", "opsieve on " + summary.device.spec + ": " + describe_outcome(summary)) +
                      tag("style", Markup::verbatim(kHtmlStyle));
  const Markup body =
      header(summary) + section("findings", "Findings", findings(summary, catalog)) +
      section("cases", "Cases", counts(summary)) +
      section("stored", "Stored cases", stored_cases(summary)) +
      section("coverage", "Coverage", coverage(summary)) + section("runs", "Runs", parts(summary)) +
      section("versions", "Versions", versions(summary));
  return "<!DOCTYPE html>\n" +
         tag("html", {{"lang", "en"}}, tag("head", head) + "\n" + tag("body", body)).source() +
         "\n";
}

}  // namespace opsieve
