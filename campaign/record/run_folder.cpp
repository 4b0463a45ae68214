#include "campaign/record/run_folder.h"

#include <algorithm>

#include "campaign/record/case_inputs.h"
#include "campaign/record/run_record.h"
#include "core/util/files.h"
#include "core/util/lists.h"

namespace opsieve {
namespace {

namespace fs = std::filesystem;

struct Listing {
  std::vector<fs::path> records;
  std::vector<fs::path> json_files;
  std::vector<fs::path> folders;
};

Listing list(const fs::path& folder, FolderWalk& walk) {
  Listing listing;
  for (const fs::path& path : walk.enter(folder)) {
    if (std::error_code ignored; fs::is_directory(path, ignored)) {
      if (!is_one_of(path.filename().string(), {"corpus", std::string(kRepeatsFolder)}))
        listing.folders.push_back(path);
    } else if (path.extension() == kRecordExtension) {
      listing.records.push_back(path);
    } else if (path.extension() == ".json") {
      listing.json_files.push_back(path);
    }
  }
  return listing;
}

bool is_listed(const fs::path& file, const std::vector<RunSummary>& runs) {
  return std::any_of(runs.begin(), runs.end(), [&](const RunSummary& run) {
    return std::any_of(run.findings.begin(), run.findings.end(), [&](const Finding& finding) {
      return finding.file.filename() == file.filename();
    });
  });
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
    auto own = std::find_if(runs.begin(), runs.end(), [&](const RunSummary& run) {
      return run.device.spec == finding.device.spec && run.target.chip == finding.target.chip;
    });
    if (own == runs.end())
      own = runs.insert(own, {.device = finding.device, .target = finding.target});
    own->findings.push_back(finding);
  }
  return runs;
}

std::vector<RunSummary> read_folder(const fs::path& folder, Catalog& catalog, FolderWalk& walk) {
  const Listing listing = list(folder, walk);
  std::vector<RunSummary> runs;
  runs.reserve(listing.records.size());
  for (const fs::path& file : listing.records) runs.push_back(read_record(file, catalog));
  std::vector<fs::path> findings;
  for (const fs::path& file : listing.json_files) {
    const std::string text = read_file(file, kMostBytesOfARecord);
    if (looks_like_a_finding(text)) findings.push_back(file);
    // The first release kept no record, but its --json may be here.
    if (listing.records.empty() && is_run_json(text) && lies_among_its_findings(text, file))
      runs.push_back(read_record(file, catalog));
  }
  // A later run in the same folder has replaced their record. They may have been fixed since, but
  // leaving them out could hide a bug.
  std::erase_if(findings, [&](const fs::path& file) { return is_listed(file, runs); });
  for (const fs::path& file : runs.empty() ? std::vector<fs::path>() : findings) {
    runs.front().notes.push_back(
        file.string() + " is from another run in that folder: delete it if it no longer fails");
  }
  for (RunSummary& run : runs_of_findings(findings, catalog)) runs.push_back(std::move(run));
  for (const fs::path& inner :
       listing.records.empty() ? listing.folders : std::vector<fs::path>()) {
    for (RunSummary& run : read_folder(inner, catalog, walk)) runs.push_back(std::move(run));
  }
  return runs;
}

}  // namespace

std::vector<RunSummary> read_runs(const fs::path& path, Catalog& catalog) {
  std::error_code ignored;
  if (!fs::is_directory(path, ignored)) {
    const bool is_run =
        path.extension() == kRecordExtension || is_run_json(read_file(path, kMostBytesOfARecord));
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
