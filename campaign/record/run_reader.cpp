#include "campaign/record/case_inputs.h"
#include "campaign/record/run_record.h"
#include "campaign/record/schema_json.h"
#include "core/util/files.h"
#include "core/util/lists.h"

namespace opsieve {
namespace {

namespace fs = std::filesystem;

// A finding was within its own run's limit.
constexpr int64_t kMostBytesOfACase = int64_t{1} << 40;
// Sums of many counts must not overflow.
constexpr int64_t kLargestCount = int64_t{1} << 52;

int64_t count_of(const Field& field) {
  const int64_t count = field.integer();
  if (count < 0 || count > kLargestCount) field.fail("is not a count");
  return count;
}

std::vector<int64_t> counts_of(const Field& list) {
  std::vector<int64_t> counts;
  for (const Field& item : list.items()) counts.push_back(count_of(item));
  return counts;
}

Named<int64_t> read_counts(const Field& field) {
  Named<int64_t> counts;
  for (const auto& [name, count] : field.members()) counts.set(name, count_of(count));
  return counts;
}

// An earlier release wrote fewer fields, and a report has fewer than a record.
Named<Field> members_at(const Field& field, std::string_view key) {
  return field.find(key) ? field.at(key).members() : Named<Field>();
}

int64_t count_at(const Field& field, std::string_view key) {
  return field.find(key) ? count_of(field.at(key)) : 0;
}

Tally read_tally(const Field& field) {
  Tally tally{.invariants = read_counts(field.at("invariants")),
              .most_elements_tested = count_at(field, "most_elements_tested"),
              .fewest_elements_lost = count_at(field, "fewest_elements_lost"),
              .is_named = field.find("named") && field.at("named").scalar() == Value(true)};
  tally.sharpness.elements = count_of(field.at("elements"));
  tally.sharpness.sharp = count_of(field.at("sharp_elements"));
  tally.sharpness.estimated = count_at(field, "estimated_elements");
  for (const auto& [name, count] : kTallyCounts) tally.*count = count_at(field, name);
  for (const auto& [name, reasons] : kTallyReasons) {
    if (const std::optional<Field> counts = field.find(name)) tally.*reasons = read_counts(*counts);
  }
  for (const auto& [name, table] : kTallyTables) {
    for (const auto& [feature, counts] : members_at(field, name))
      (tally.*table).set(feature, read_counts(counts));
  }
  for (const Field& name : field.items_at("size_classes"))
    tally.size_classes.push_back(name.text());
  if (tally.judged() != count_of(field.at("cases")))
    field.at("cases").fail("is not the sum of passed, invalid_refused and failed");
  return tally;
}

RunPart read_part(const Field& field) {
  const std::string shard = field.at("shard").text();
  RunPart part{.command = field.at("command").text(),
               .device = field.at("device").text(),
               .limit = field.at("limit").text(),
               .shard = field.at("shard").blame([&] { return Shard::parse(shard); }),
               .cases = count_of(field.at("cases")),
               .seconds = field.at("seconds").number(),
               .is_finished = field.at("finished").scalar() == Value(true)};
  for (const auto& [option, value] : field.at("terms").members())
    part.terms.set(option, value.text());
  if (const std::optional<Field> sources = field.find("sources")) {
    for (const auto& [file, hash] : sources->members()) part.sources.set(file, hash.text());
  }
  return part;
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

// Its file is elsewhere, and may be on another machine.
Finding read_accepted(const Field& entry, const fs::path& folder, const Catalog& catalog) {
  const auto schema_of = [&](const std::string& op) -> const Schema& {
    return catalog.at(op).schema();
  };
  const CaseContext context{schema_of, folder, kMostBytesOfACase};
  Finding finding{.minimal = {.op = entry.at("operator").text()},
                  .file = (folder / entry.at("file").text()).lexically_normal(),
                  .is_known = true};
  if (const auto c = entry.find("case")) finding.minimal = read_case(*c, context);
  if (const auto file = entry.find("named_as")) finding.file = file->text();
  read_finding(entry, context, finding);
  return finding;
}

void read_findings(const Field& record, const fs::path& folder, const Catalog& catalog,
                   RunSummary& summary) {
  for (const Field& entry : record.at("findings").items()) {
    Finding& finding = summary.findings.emplace_back(read_saved(entry, folder, catalog));
    finding.found_after_seconds = entry.at("found_after_seconds").number();
    finding.failing_cases = count_of(entry.at("failing_cases"));
    finding.was_interrupted = entry.find("interrupted").has_value();
  }
  for (const Field& entry : record.at("known").items()) {
    summary.findings.emplace_back(read_accepted(entry, folder, catalog)).failing_cases =
        count_of(entry.at("failing_cases"));
  }
  for (const Field& entry : record.at("fixed").items())
    summary.fixed.push_back(read_accepted(entry, folder, catalog));
}

RunSummary read_run(const Field& record, const fs::path& folder, Catalog& catalog) {
  const std::optional<Field> version = record.find(kRunReportKey);
  if (!version) record.fail(fmt::format("{}: is missing, so this is not a run", kRunReportKey));
  if (version->integer() != 1)
    version->fail(fmt::format("version {} is newer than this opsieve", version->integer()));
  for (const Field& field : record.items_at("schemas")) {
    Schema schema = read_schema(field);
    const Subject* other = catalog.find(schema.name);
    // An operator file may have taken a built-in operator's place.
    if (other == nullptr || other->is_built_in) catalog.add(outline_of(std::move(schema)));
  }
  RunSummary summary;
  read_provenance(record, summary.device, summary.target);
  summary.device.unsupported_checks = record.at("unsupported_checks").texts();
  for (const Field& item : record.at("skipped_checks").items()) {
    const std::string name = item.text();
    summary.skipped.push_back(item.blame([&] { return parse_check(name); }));
  }
  if (const auto seed = record.find("seed")) summary.seed = seed->integer();
  summary.seconds = record.at("seconds").number();
  if (const auto seconds = record.find("compile_seconds"))
    summary.compile_seconds = seconds->number();
  summary.failures_not_pursued = count_of(record.at("failures_not_shrunk"));
  summary.was_interrupted = record.at("interrupted").scalar() == Value(true);
  if (record.at("device_error").is_text()) summary.device_error = record.at("device_error").text();
  for (const auto& [name, tally] : record.at("operators").members())
    summary.operators.set(name, read_tally(tally));
  for (const Field& part : record.items_at("parts")) summary.parts.push_back(read_part(part));
  for (const auto& [name, field] : members_at(record, "progress")) {
    summary.progress.set(name, {count_of(field.at("next")), counts_of(field.at("unjudged")),
                                counts_of(field.at("unsettled")), count_at(field, "aimed")});
  }
  read_findings(record, folder, catalog, summary);
  return summary;
}

}  // namespace

bool is_run_json(std::string_view text) {
  return text.substr(0, 64).find(fmt::format("\"{}\"", kRunReportKey)) != std::string_view::npos;
}

bool lies_among_its_findings(std::string_view text, const fs::path& file) {
  try {
    const std::vector<Field> entries = Field::parse(text).at("findings").items();
    return std::all_of(entries.begin(), entries.end(), [&](const Field& entry) {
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
