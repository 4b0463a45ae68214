#include "campaign/record/resumption.h"

#include <fstream>
#include <sstream>

#include "campaign/record/run_record.h"
#include "core/util/sha256.h"

namespace opsieve {
namespace {

namespace fs = std::filesystem;

// CANN and libtorch load gigabytes. A larger library is known by its size and its two ends, which
// hold its build ID and its table of sections.
constexpr uintmax_t kMostBytesHashedWhole = 16 << 20;
constexpr std::streamsize kBytesOfAnEnd = 1 << 20;

// Empty if the file cannot be read.
std::string fingerprint_of(const fs::path& file) {
  std::error_code error;
  const uintmax_t size = fs::file_size(file, error);
  if (error) return "";
  std::ifstream in(file, std::ios::binary);
  if (!in) return "";
  if (size <= kMostBytesHashedWhole) return sha256(in);
  std::string ends(2 * kBytesOfAnEnd, '\0');
  in.read(ends.data(), kBytesOfAnEnd).seekg(-kBytesOfAnEnd, std::ios::end);
  in.read(ends.data() + kBytesOfAnEnd, kBytesOfAnEnd);
  std::istringstream summary(ends + std::to_string(size));
  return sha256(summary);
}

bool has_hash(const Named<std::string>& sources, const std::string& hash) {
  return std::ranges::count(sources, hash, &Named<std::string>::Entry::second) > 0;
}

// Says which file has changed since `before` was recorded, or is empty. `now` has only the files
// that are loaded at the start, so the others are read again.
std::string first_changed_source(const Named<std::string>& before, const Named<std::string>& now) {
  // The same file may now be found in another folder.
  for (const auto& [file, hash] : now) {
    if (!has_hash(before, hash)) return file + " is not the file that the run began with";
  }
  for (const auto& [file, hash] : before) {
    if (has_hash(now, hash)) continue;
    const std::string current = fingerprint_of(file);
    if (current.empty()) return file + ", which the run had loaded, is gone";
    if (current != hash) return file + " is not the file that the run began with";
  }
  return "";
}

// As `--seed was "1", and is now "2"`. Empty if they agree.
std::string first_difference(const Named<std::string>& before, const Named<std::string>& now) {
  const auto shown = [](const std::string* value) {
    return value == nullptr ? "not there" : fmt::format("{:?}", *value);
  };
  for (const Named<std::string>* side : {&before, &now}) {
    for (const auto& [name, value] : *side) {
      const std::string old_value = shown(before.find(name));
      const std::string new_value = shown(now.find(name));
      if (old_value != new_value)
        return fmt::format("{} was {}, and is now {}", name, old_value, new_value);
    }
  }
  return "";
}

// A run may go on with another card of the same kind, and with the same library in another folder.
Named<std::string> lasting_facts(const RunSummary& run, bool device_is_a_file) {
  Named<std::string> facts = run.device.facts;
  facts.erase("card");
  // A plugin's hash is among the sources.
  if (device_is_a_file) facts.erase("library");
  for (const auto& [name, fact] : run.device.facts) {
    if (const size_t hash = fact.rfind("sha256:"); hash != std::string::npos)
      facts.set(name, fact.substr(hash));
  }
  return facts;
}

// Empty if the run may go on.
std::string what_has_changed(const RunSummary& earlier, const RunSummary& now,
                             bool device_is_a_file) {
  if (earlier.parts.size() != 1) return "it is not the record of one search";
  const RunPart& before = earlier.parts.front();
  const RunPart& part = now.parts.front();
  if (std::string term = first_difference(before.terms, part.terms); !term.empty()) return term;
  if (std::string file = first_changed_source(before.sources, part.sources); !file.empty())
    return file;
  return first_difference(lasting_facts(earlier, device_is_a_file),
                          lasting_facts(now, device_is_a_file));
}

}  // namespace

void add_loaded_source(const fs::path& file, Named<std::string>& sources) {
  const fs::path whole = fs::absolute(file).lexically_normal();
  const fs::path relative = whole.lexically_relative(fs::current_path());
  const std::string name = relative.empty() || *relative.begin() == ".." ? whole : relative;
  if (sources.contains(name)) return;
  if (std::string hash = fingerprint_of(file); !hash.empty()) sources.set(name, std::move(hash));
}

void resume_from(const fs::path& record, const Catalog& catalog, bool device_is_a_file,
                 RunSummary& summary, Triage& triage) {
  Catalog with_outlines = catalog;
  RunSummary earlier = read_record(record, with_outlines);
  const std::string difference = what_has_changed(earlier, summary, device_is_a_file);
  if (!difference.empty()) {
    throw InputError("--resume: {}: {}. Give another --out, or leave out --resume to start afresh",
                     record.string(), difference);
  }
  summary.operators = std::move(earlier.operators);
  summary.kernel_coverage = std::move(earlier.kernel_coverage);
  summary.progress = std::move(earlier.progress);
  summary.seconds = earlier.seconds;
  summary.compile_seconds = earlier.compile_seconds;
  // With those that were loaded only when some case needed them.
  Named<std::string>& sources = summary.parts.front().sources;
  for (const auto& [file, hash] : earlier.parts.front().sources) {
    if (std::error_code ignored; !sources.contains(file) && fs::exists(file, ignored))
      sources.set(file, hash);
  }
  triage.resume(earlier.findings, earlier.failures_not_pursued);
}

}  // namespace opsieve
