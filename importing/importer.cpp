#include "importing/importer.h"

#include "core/util/lists.h"
#include "importing/binding.h"
#include "importing/conversion.h"

namespace opsieve::importing {

namespace fs = std::filesystem;

const Convention* OperatorFinder::look_up(const Entry& entry, Record& record) {
  const Convention* convention = intake_.conventions.find(entry.api);
  if (convention == nullptr) {
    record.reason = !entry.api.empty()      ? "no operator here is " + entry.api
                    : entry.problem.empty() ? "names no operator"
                                            : entry.problem;
    return nullptr;
  }
  record.op = convention->op;
  try {
    if (!failures_.contains(record.op)) intake_.catalog.at(record.op);
  } catch (const DeviceError&) {
    failures_.set(record.op,
                  record.op + " is an operator file, and needs a Python with torch (--python)");
  }
  if (!failures_.contains(record.op)) return convention;
  record.reason = failures_.at(record.op);
  return nullptr;
}

std::string note_for(const Entry& entry, const BoundCall& call) {
  std::string note =
      fmt::format("From {} ({}), {}", entry.file.filename().string(), entry.format, entry.place);
  if (!entry.name.empty() && entry.name != entry.place) note += ": " + entry.name;
  return call.differences.empty() ? note : note + "; " + join(call.differences, "; ");
}

ImportReport import_cases(const Intake& intake, const fs::path& out, bool skips_tensors) {
  ImportReport report{out};
  CaseFolder folder(out);
  OperatorFinder finder(intake);
  TensorFiles files(intake.python, intake.max_bytes);
  const auto on_entry = [&](const Entry& entry) {
    Record& record = report.records.emplace_back(Record::of(entry));
    const Convention* convention = finder.look_up(entry, record);
    if (convention == nullptr) return;
    const Subject& subject = intake.catalog.at(convention->op);
    const Reading reading = skips_tensors       ? Reading::counts
                            : entry.is_dumped() ? Reading::present
                                                : Reading::all;
    Case c;
    try {
      BoundCall call = bind(entry, *convention, subject);
      c = case_of(call, entry.file.parent_path(), reading, files);
      c.note = note_for(entry, call);
      record.left_out = call.left_out;
    } catch (const InputError& error) {
      record.reason = error.what();
      return;
    }
    record.receipt = folder.add(std::move(c), entry.name);
  };
  const auto is_out = [&](const fs::path& path) {
    std::error_code ignored;
    return !contains(intake.paths, path) && fs::equivalent(path, out, ignored);
  };
  visit_sources(
      intake.paths, intake.python,
      {on_entry, [&](const FileProblem& problem) { report.problems.push_back(problem); }, is_out});
  return report;
}

}  // namespace opsieve::importing
