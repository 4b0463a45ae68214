#include "cli/results.h"

#include "campaign/record/run_record.h"
#include "cli/terminal.h"
#include "core/util/files.h"
#include "core/util/lists.h"
#include "reports/reports.h"
#include "reports/terminal_text.h"

namespace opsieve {

void print_text(const Arguments& arguments, std::string_view text) {
  show(is_one_of<std::string>("-", {arguments.json, arguments.junit, arguments.html}) ? stderr
                                                                                      : stdout,
       text);
}

std::string describe_settings(const Arguments& arguments) {
  const std::string file = arguments.settings_file.string();
  return file.empty() ? "" : printable("settings from " + file) + "\n";
}

void write_output(const std::string& file, std::string_view text) {
  if (file != "-") return write_file(file, text);
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

void write_json(const Arguments& arguments, const Json& json) {
  if (!arguments.json.empty()) write_output(arguments.json, json.text());
}

void check_reports_writable(const Arguments& arguments, FileKind kind_of_json) {
  const std::pair<const std::string&, FileKind> reports[] = {{arguments.json, kind_of_json},
                                                             {arguments.junit, FileKind::junit},
                                                             {arguments.html, FileKind::html}};
  std::vector<std::filesystem::path> taken;
  for (const auto& [file, kind] : reports) {
    if (file.empty()) continue;
    std::error_code ignored;
    const auto place = std::filesystem::weakly_canonical(std::filesystem::absolute(file), ignored);
    if (!place.empty() && contains(taken, place))
      throw InputError("{}: is named for two reports", file);
    taken.push_back(place);
    if (file == "-") continue;
    if (place.extension() == kRecordExtension)
      throw InputError("{}: a name that ends in {} is for a run's record", file, kRecordExtension);
    if (lies_in(arguments.command == "import" ? arguments.cases_out : arguments.out, file))
      throw InputError("{}: cannot write: --out needs that name for a folder", file);
    check_replaceable(file, kind);
  }
}

void write_reports(const Arguments& arguments, const RunSummary& summary, const Catalog& catalog,
                   const std::filesystem::path& out) {
  if (!arguments.json.empty()) write_json(arguments, run_json(summary, out));
  if (!arguments.junit.empty()) write_output(arguments.junit, junit_report(summary, catalog));
  if (!arguments.html.empty()) write_output(arguments.html, html_report(summary, catalog));
}

int exit_status_of(const RunSummary& summary) {
  if (summary.new_findings() > 0) return kFindings;
  const std::vector<Shortfall> shortfalls = shortfalls_of(summary);
  if (shortfalls.empty()) return kNothingFound;
  Shortfall first = shortfalls.front();
  first.advice.clear();
  show(stderr, "opsieve: no verdict: " + printable(describe(first), "  ") + "\n");
  return kNoVerdict;
}

}  // namespace opsieve
