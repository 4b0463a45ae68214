#include "campaign/record/resumption.h"

#include "campaign/record/run_record.h"
#include "campaign/record/sources.h"

namespace opsieve {
namespace {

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

void resume_from(const std::filesystem::path& record, const Catalog& catalog, bool device_is_a_file,
                 RunSummary& summary, Triage& triage) {
  Catalog with_outlines = catalog;
  RunSummary earlier = read_record(record, with_outlines);
  const std::string difference = what_has_changed(earlier, summary, device_is_a_file);
  if (!difference.empty()) {
    throw InputError("--resume: {}: {}. Give another --out, or leave out --resume to start afresh",
                     record.string(), difference);
  }
  summary.operators = std::move(earlier.operators);
  summary.progress = std::move(earlier.progress);
  summary.seconds = earlier.seconds;
  summary.compile_seconds = earlier.compile_seconds;
  // With those that were loaded only when some case needed them.
  Named<std::string>& sources = summary.parts.front().sources;
  for (const auto& [file, hash] : earlier.parts.front().sources) {
    if (std::error_code ignored; !sources.contains(file) && std::filesystem::exists(file, ignored))
      sources.set(file, hash);
  }
  triage.resume(earlier.findings, earlier.failures_not_pursued);
}

}  // namespace opsieve
