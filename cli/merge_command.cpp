#include "campaign/record/run_folder.h"
#include "campaign/record/run_merging.h"
#include "campaign/record/run_record.h"
#include "campaign/triage/grouping.h"
#include "cli/commands.h"
#include "cli/operators.h"
#include "cli/results.h"
#include "core/util/files.h"
#include "core/util/lists.h"
#include "core/util/words.h"
#include "reports/terminal_text.h"

namespace opsieve {
namespace {

namespace fs = std::filesystem;

MergedRun read_and_merge(const std::vector<fs::path>& paths, Catalog& catalog) {
  std::vector<RunSummary> runs;
  for (const fs::path& path : paths) {
    for (RunSummary& run : read_runs(path, catalog)) runs.push_back(std::move(run));
  }
  return merge_runs(std::move(runs));
}

// Findings on two devices may have one case, and so one name.
void save_all(std::vector<Finding>& findings, const fs::path& folder) {
  std::vector<std::string> names;
  for (Finding& finding : findings) {
    if (finding.is_known) continue;
    const fs::path name = file_name_of(finding.minimal);
    const auto earlier = std::count(names.begin(), names.end(), name);
    names.push_back(name);
    finding.file =
        folder / (earlier == 0 ? name.string()
                               : fmt::format("{}-{}.json", name.stem().string(), earlier + 1));
    finding.possibly_related.clear();
    for (const Finding& other : std::span(findings.data(), &finding)) {
      if (!other.is_known && look_alike(other, finding))
        finding.possibly_related.push_back(other.file.filename());
    }
    save(finding, folder);
  }
}

void write_and_print(const Arguments& arguments, const RunSummary& summary, const Catalog& catalog,
                     const fs::path& out) {
  write_reports(arguments, summary, catalog, out);
  std::string text = describe_device(summary);
  for (const Finding& finding : summary.findings) {
    if (!finding.is_known) text += "\n" + describe(finding, catalog);
  }
  print_text(arguments, text + "\n" + describe(summary));
}

}  // namespace

int merge_command(const Arguments& arguments) {
  // A second merge would read the first one's result in place of the runs.
  for (const fs::path& path : arguments.paths) {
    if (lies_in(arguments.out, path)) {
      throw InputError("--out: {} is or lies in {}, which is being merged", arguments.out.string(),
                       path.string());
    }
  }
  check_writable_folder(arguments.out);
  check_reports_writable(arguments);
  check_replaceable(record_file(arguments.out, {"merge"}), FileKind::run_record);
  Operators operators(arguments);
  Catalog& catalog = operators.catalog();
  auto [summary, repeats] = read_and_merge(arguments.paths, catalog);
  save_all(summary.findings, arguments.out);
  save_all(repeats, arguments.out / kRepeatsFolder);
  write_record(record_file(arguments.out, {"merge"}), summary, catalog);
  if (!repeats.empty()) {
    summary.notes.push_back(fmt::format("{} keeps {} of the same bugs",
                                        (arguments.out / kRepeatsFolder).string(),
                                        plural(std::ssize(repeats), "other case")));
  }
  write_and_print(arguments, summary, catalog, arguments.out);
  return exit_status_of(summary);
}

// Its job is the report, so findings are no failure of its own.
int report_command(const Arguments& arguments) {
  check_reports_writable(arguments);
  Operators operators(arguments);
  auto [summary, repeats] = read_and_merge(arguments.paths, operators.catalog());
  for (const Finding& repeat : repeats)
    summary.notes.push_back(repeat.file.string() +
                            " seems to be another case of one of these bugs");
  std::error_code ignored;
  const bool is_one_folder =
      arguments.paths.size() == 1 && fs::is_directory(arguments.paths.front(), ignored);
  write_and_print(arguments, summary, operators.catalog(),
                  is_one_folder ? arguments.paths.front() : ".");
  return kNothingFound;
}

}  // namespace opsieve
