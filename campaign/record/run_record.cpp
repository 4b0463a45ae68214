#include "campaign/record/run_record.h"

#include "campaign/record/case_inputs.h"
#include "campaign/record/schema_json.h"
#include "campaign/record/shortfalls.h"
#include "campaign/triage/finding_file.h"
#include "core/util/files.h"
#include "core/util/lists.h"

namespace opsieve {
namespace {

namespace fs = std::filesystem;

// A finding was within its own run's limit.
constexpr int64_t kMostBytesOfACase = int64_t{1} << 40;
// Sums of many counts must not overflow.
constexpr int64_t kLargestCount = int64_t{1} << 52;

void count_format(JsonArchive& io, int64_t& count) {
  JsonArchive::Plain()(io, count);
  io.check(count >= 0 && count <= kLargestCount, "is not a count");
}

void null_if_empty(JsonArchive& io, std::string& text) {
  if (io.is_reading() ? io.source().is_text() : !text.empty()) JsonArchive::Plain()(io, text);
}

void tally_fields(JsonArchive& io, Tally& tally) {
  int64_t cases = tally.judged();
  io.required("cases", cases, count_format);
  io.optional("named", tally.is_named);
  for (const auto& [name, count] : kTallyCounts) io.optional(name, tally.*count, count_format);
  io.check(cases == tally.judged(), "cases",
           "is not the sum of passed, invalid_refused and failed");
  io.required("elements", tally.sharpness.elements, count_format);
  io.required("sharp_elements", tally.sharpness.sharp, count_format);
  io.optional("estimated_elements", tally.sharpness.estimated, count_format);
  io.optional("sampled_cases", tally.sharpness.sampled_cases, count_format);
  io.optional("elements_passed_over", tally.sharpness.passed_over, count_format);
  io.optional("most_elements_tested", tally.most_elements_tested, count_format);
  io.optional("fewest_elements_lost", tally.fewest_elements_lost, count_format);
  io.optional("size_classes", tally.size_classes);
  io.derived("sizes_not_reached", [&] { return tally.sizes_not_reached(); });
  io.required("invariants", tally.invariants, count_format);
  for (const auto& [name, reasons] : kTallyReasons) io.optional(name, tally.*reasons, count_format);
  for (const auto& [name, table] : kTallyTables) io.optional(name, tally.*table, count_format);
}

void part_fields(JsonArchive& io, RunPart& part) {
  io.required("command", part.command);
  io.required("device", part.device);
  io.required("terms", part.terms);
  io.optional("sources", part.sources);
  io.required("limit", part.limit);
  io.required("shard", part.shard, [](JsonArchive& field, Shard& shard) {
    field.as_text(shard, shard.text(), Shard::parse);
  });
  io.required("cases", part.cases, count_format);
  io.required("seconds", part.seconds);
  io.required("finished", part.is_finished);
}

void progress_fields(JsonArchive& io, Progress& progress) {
  io.required("next", progress.next, count_format);
  io.required("unjudged", progress.unjudged, count_format);
  io.required("unsettled", progress.unsettled, count_format);
  io.optional("aimed", progress.aimed, count_format);
}

void pass_fields(JsonArchive& io, PassCounts& counts) {
  io.required("calls", counts.calls, count_format);
  io.required("successes", counts.successes, count_format);
}

void shortfall_fields(JsonArchive& io, Shortfall& shortfall) {
  io.derived("cause", [&] { return std::string(name_of(shortfall.cause)); });
  io.required("operator", shortfall.op, null_if_empty);
  io.required("message", shortfall.message);
  io.required("where", shortfall.where, null_if_empty);
}

void replayed_fields(JsonArchive& io, Replayed& replayed) {
  io.derived("place", [&] { return replayed.file.string(); });
  io.required("operator", replayed.op, null_if_empty);
  io.derived("result", [&] { return std::string(name_of(replayed.result)); });
  io.required("reason", replayed.reason);
}

// Its cases can be read and described, but not judged.
Subject outline_of(Schema schema) {
  return {.op = {.schema = std::move(schema),
                 .outputs = [](const Call&) { return Named<OutputSpec>(); }}};
}

Finding read_saved(const Field& entry, const fs::path& folder, const Catalog& catalog) {
  const fs::path name = entry.at("file").text();
  // A record from someone else must not be able to bring any file of the user's into a report.
  if (name.is_absolute() || contains(name, ".."))
    entry.at("file").fail("must name a file in the run's folder");
  return entry.at("file").blame([&] { return read_finding_file(folder / name, catalog); });
}

// The file that a run is read from or written to.
struct RunFile {
  // Findings' files are named relative to it.
  fs::path folder;
  // A record holds what a report does, and what it takes to resume and merge.
  bool is_record = false;
  // A report is written without one.
  const Catalog* catalog = nullptr;
};

// A new finding is read from its own file. An accepted one is read from its entry, since its file
// may be on another machine.
void entry_fields(JsonArchive& io, Finding& finding, const RunFile& run_file) {
  const fs::path& folder = run_file.folder;
  const CaseContext context{
      [&](const std::string& op) -> const Schema& { return run_file.catalog->at(op).schema(); },
      folder, kMostBytesOfACase};
  std::string own_name = finding.file.string();
  if (io.is_reading() && !finding.is_known) {
    finding = read_saved(io.source(), folder, *run_file.catalog);
  } else {
    finding_fields(io, finding, context);
    io.required("operator", finding.minimal.op);
    io.required("file", finding.file, [&](JsonArchive& field, fs::path& file) {
      const auto whole = [](const fs::path& path) { return fs::absolute(path).lexically_normal(); };
      field.as_text(
          file, field.is_reading() ? "" : whole(file).lexically_proximate(whole(folder)).string(),
          [&](const std::string& name) { return (folder / name).lexically_normal(); });
    });
  }
  double seconds = finding.found_after_seconds.value_or(0);
  io.required("found_after_seconds", seconds);
  if (!finding.is_known) finding.found_after_seconds = seconds;
  io.derived("input_elements", [&] { return finding.input_elements(); });
  io.required("failing_cases", finding.failing_cases, count_format);
  io.unless_empty("shrinking", finding.shrinking, pass_fields);
  io.only_if(finding.was_interrupted, "interrupted", finding.was_interrupted);
  if (!finding.is_known) return;
  io.only_if(run_file.is_record, "named_as", own_name);
  if (!io.lacks("named_as")) finding.file = own_name;
  io.only_if(run_file.is_record && !finding.minimal.tensors.empty(), "case", finding.minimal,
             CaseFormat{context});
}

void findings_fields(JsonArchive& io, RunSummary& run, const RunFile& run_file) {
  const auto entries = [&](bool are_known) {
    return [&run_file, are_known](JsonArchive& entry, Finding& finding) {
      if (entry.is_reading()) finding.is_known = are_known;
      entry_fields(entry, finding, run_file);
    };
  };
  std::vector<Finding> known;
  for (Finding& finding : std::exchange(run.findings, {}))
    (finding.is_known ? known : run.findings).push_back(std::move(finding));
  io.required("findings", run.findings, entries(false));
  io.required("known", known, entries(true));
  io.required("fixed", run.fixed, entries(true));
  run.findings.insert(run.findings.end(), known.begin(), known.end());
}

// An earlier release wrote fewer fields.
void run_fields(JsonArchive& io, RunSummary& run, const RunFile& run_file) {
  io.derived(kRunReportKey, [] { return 1; });
  io.derived("version", [] { return std::string(OPSIEVE_VERSION); });
  provenance_fields(io, run.device, run.target);
  io.only_if(run.seed.has_value(), "seed", run.seed);
  io.derived("outcome", [&] { return std::string(name_of(outcome_of(run))); });
  io.derived("shortfalls", [&] { return shortfalls_of(run); }, shortfall_fields);
  io.derived("cases", [&] { return run.judged(); });
  io.required("seconds", run.seconds);
  io.optional("compile_seconds", run.compile_seconds);
  io.required("interrupted", run.was_interrupted);
  io.required("device_error", run.device_error, null_if_empty);
  findings_fields(io, run, run_file);
  io.required("failures_not_shrunk", run.failures_not_pursued, count_format);
  io.required("unsupported_checks", run.device.unsupported_checks);
  io.required("skipped_checks", run.skipped, check_format);
  io.required("operators", run.operators, tally_fields);
  io.only_if(!run.kernel_coverage.empty(), "kernel_coverage", run.kernel_coverage,
             kernel_coverage_fields);
  io.optional("parts", run.parts, part_fields);
  io.derived("gaps", [&] { return run.gaps; });
  if (!run.replayed.empty())
    io.derived("stored_cases", [&] { return run.replayed; }, replayed_fields);
  io.only_if(run_file.is_record, "progress", run.progress, progress_fields);
}

auto run_format(const RunFile& run_file) {
  return [run_file](JsonArchive& io, RunSummary& run) { run_fields(io, run, run_file); };
}

RunSummary read_run(const Field& record, const fs::path& folder, Catalog& catalog) {
  const std::optional<Field> version = record.find(kRunReportKey);
  if (!version) record.fail(fmt::format("{}: is missing, so this is not a run", kRunReportKey));
  if (version->integer() != 1)
    version->fail(fmt::format("version {} is newer than this opsieve", version->integer()));
  for (const Field& field : record.items_at("schemas")) {
    Schema schema;
    JsonArchive::read(field, schema, schema_fields);
    const Subject* other = catalog.find(schema.name);
    // An operator file may have taken a built-in operator's place.
    if (other == nullptr || other->is_built_in) catalog.add(outline_of(std::move(schema)));
  }
  RunSummary summary;
  JsonArchive::read(record, summary, run_format({folder, true, &catalog}));
  return summary;
}

}  // namespace

Json run_json(const RunSummary& summary, const fs::path& out) {
  return JsonArchive::to_json(summary, run_format({out}));
}

fs::path record_file(const fs::path& folder, const RunPart& part) {
  std::string name = part.command;
  if (part.command == "fuzz") name += "-" + part.terms.at("operators");
  if (part.shard.count > 1) name += fmt::format("-{}of{}", part.shard.index, part.shard.count);
  return folder / name.append(kRecordExtension);
}

void write_record(const fs::path& file, const RunSummary& summary, const Catalog& catalog) {
  Json schemas = Json::array();
  for (const Subject& subject : catalog) {
    if (!subject.is_built_in) schemas.add(JsonArchive::to_json(subject.schema(), schema_fields));
  }
  const fs::path folder = file.has_parent_path() ? file.parent_path() : ".";
  Json json = JsonArchive::to_json(summary, run_format({folder, true, &catalog}));
  write_file(file, json.set("schemas", std::move(schemas)).text());
}

bool is_run_json(std::string_view text) {
  return text.substr(0, 64).find(fmt::format("\"{}\"", kRunReportKey)) != std::string_view::npos;
}

bool lies_among_its_findings(std::string_view text, const fs::path& file) {
  try {
    const std::vector<Field> entries = Field::parse(text).at("findings").items();
    return std::ranges::all_of(entries, [&](const Field& entry) {
      const fs::path name = entry.at("file").text();
      std::error_code ignored;
      return !name.has_parent_path() && fs::exists(file.parent_path() / name, ignored);
    });
  } catch (const InputError&) {
    return true;  // reading it will say why
  }
}

Finding read_finding_file(const fs::path& file, const Catalog& catalog) {
  const CaseInput input =
      read_case_text(read_file(file, kMaxCaseFileBytes), file, catalog, kMostBytesOfACase);
  if (!input.finding) throw InputError("{}: is a case, but no finding", file.string());
  return *input.finding;
}

RunSummary read_record(const fs::path& file, Catalog& catalog) {
  const std::string text = read_file(file, kMostBytesOfARecord);
  try {
    return read_run(Field::parse(text), file.parent_path(), catalog);
  } catch (const InputError& error) {
    throw InputError("{}: {}", file.string(), error.what());
  }
}

}  // namespace opsieve
