#include "campaign/record/run_folder.h"

#include <algorithm>

#include "campaign/record/case_inputs.h"
#include "campaign/record/run_record.h"
#include "core/util/files.h"
#include "core/util/lists.h"

namespace opsieve {
namespace {

namespace fs = std::filesystem;

bool is_record(const fs::path& path) {
  std::error_code ignored;
  return path.extension() == kRecordExtension && !fs::is_directory(path, ignored);
}

bool is_listed(const fs::path& file, const std::vector<RunSummary>& runs) {
  const auto is_its = [&](const Finding& each) { return each.file.filename() == file.filename(); };
  return std::ranges::any_of(
      runs, [&](const RunSummary& run) { return std::ranges::any_of(run.findings, is_its); });
}

// Of a file that may be any JSON. A damaged finding still counts, so that reading it says why.
bool looks_like_a_finding(std::string_view text) {
  return !is_run_json(text) && text.find("\"opsieve_case\"") != std::string_view::npos &&
         text.find("\"finding\"") != std::string_view::npos;
}

// Those of one device are taken for one run, which has grouped them already.
std::vector<RunSummary> runs_of_findings(const std::vector<fs::path>& files,
                                         const Catalog& catalog) {
  std::vector<RunSummary> runs;
  for (const fs::path& file : files) {
    const Finding finding = read_finding_file(file, catalog);
    auto own = std::ranges::find_if(runs, [&](const RunSummary& run) {
      return run.device.spec == finding.device.spec && run.target.chip == finding.target.chip;
    });
    if (own == runs.end())
      own = runs.insert(own, {.device = finding.device, .target = finding.target});
    own->findings.push_back(finding);
  }
  return runs;
}

std::vector<RunSummary> read_folder(const fs::path& folder, Catalog& catalog, FolderWalk& walk) {
  const std::vector<fs::path> paths = walk.enter(folder);
  const bool has_record = std::ranges::any_of(paths, is_record);
  std::vector<RunSummary> runs;
  std::vector<fs::path> findings;
  std::vector<fs::path> subfolders;
  for (const fs::path& path : paths) {
    if (std::error_code ignored; fs::is_directory(path, ignored)) {
      if (!has_record && !is_one_of(path.filename(), {"corpus", kRepeatsFolder}))
        subfolders.push_back(path);
    } else if (is_record(path)) {
      runs.push_back(read_record(path, catalog));
    } else if (path.extension() == ".json") {
      const std::string text = read_file(path, kMostBytesOfARecord);
      if (looks_like_a_finding(text)) findings.push_back(path);
      // The first release kept no record, but its --json may be here.
      if (!has_record && is_run_json(text) && lies_among_its_findings(text, path))
        runs.push_back(read_record(path, catalog));
    }
  }
  // A later run in the same folder has replaced their record. They may have been fixed since, but
  // leaving them out could hide a bug.
  std::erase_if(findings, [&](const fs::path& file) { return is_listed(file, runs); });
  for (const fs::path& file : runs.empty() ? std::vector<fs::path>() : findings) {
    runs.front().notes.push_back(
        file.string() + " is from another run in that folder: delete it if it no longer fails");
  }
  for (RunSummary& run : runs_of_findings(findings, catalog)) runs.push_back(std::move(run));
  for (const fs::path& inner : subfolders) {
    for (RunSummary& run : read_folder(inner, catalog, walk)) runs.push_back(std::move(run));
  }
  return runs;
}

}  // namespace

std::vector<RunSummary> read_runs(const fs::path& path, Catalog& catalog) {
  std::error_code ignored;
  if (!fs::is_directory(path, ignored)) {
    const bool is_run = is_record(path) || is_run_json(read_file(path, kMostBytesOfARecord));
    return is_run ? std::vector{read_record(path, catalog)} : runs_of_findings({path}, catalog);
  }
  FolderWalk walk;
  std::vector<RunSummary> runs = read_folder(path, catalog, walk);
  if (runs.empty()) {
    throw InputError("{}: holds no run's record (*{}) and no finding", path.string(),
                     kRecordExtension);
  }
  return runs;
}

}  // namespace opsieve
