#include "campaign/record/run_record.h"
#include "campaign/record/schema_json.h"
#include "campaign/record/shortfalls.h"
#include "core/util/files.h"

namespace opsieve {
namespace {

namespace fs = std::filesystem;

Json counts_json(const Named<int64_t>& counts) {
  Json json = Json::object();
  for (const auto& [name, count] : counts) json.set(name, count);
  return json;
}

Json coverage_json(const Coverage& coverage) {
  Json json = Json::object();
  for (const auto& [feature, counts] : coverage) json.set(feature, counts_json(counts));
  return json;
}

Json tally_json(const Tally& tally) {
  Json json = Json::object();
  json.set("cases", tally.judged()).set("named", tally.is_named);
  for (const auto& [name, count] : kTallyCounts) json.set(name, tally.*count);
  json.set("elements", tally.sharpness.elements)
      .set("sharp_elements", tally.sharpness.sharp)
      .set("estimated_elements", tally.sharpness.estimated)
      .set("most_elements_tested", tally.most_elements_tested)
      .set("fewest_elements_lost", tally.fewest_elements_lost)
      .set("size_classes", Json::array_of(tally.size_classes))
      .set("sizes_not_reached", Json::array_of(tally.sizes_not_reached()))
      .set("invariants", counts_json(tally.invariants));
  for (const auto& [name, reasons] : kTallyReasons) json.set(name, counts_json(tally.*reasons));
  for (const auto& [name, table] : kTallyTables) json.set(name, coverage_json(tally.*table));
  return json;
}

Json shortfalls_json(const RunSummary& summary) {
  const auto or_null = [](const std::string& text) { return text.empty() ? Value() : Value(text); };
  Json list = Json::array();
  for (const Shortfall& each : shortfalls_of(summary)) {
    Json json = Json::object();
    json.set("cause", std::string(name_of(each.cause)))
        .set("operator", or_null(each.op))
        .set("message", each.message)
        .set("where", or_null(each.where));
    list.add(std::move(json));
  }
  return list;
}

Json part_json(const RunPart& part) {
  Json terms = Json::object();
  for (const auto& [option, value] : part.terms) terms.set(option, value);
  Json sources = Json::object();
  for (const auto& [file, hash] : part.sources) sources.set(file, hash);
  Json json = Json::object();
  json.set("command", part.command)
      .set("device", part.device)
      .set("terms", std::move(terms))
      .set("sources", std::move(sources))
      .set("limit", part.limit)
      .set("shard", part.shard.text())
      .set("cases", part.cases)
      .set("seconds", part.seconds)
      .set("finished", part.is_finished);
  return json;
}

Json entry_json(const Finding& finding, const fs::path& out, bool is_for_record) {
  const fs::path file = fs::absolute(finding.file)
                            .lexically_normal()
                            .lexically_proximate(fs::absolute(out).lexically_normal());
  Json json = finding_json(finding);
  json.set("operator", finding.minimal.op)
      .set("file", file.string())
      .set("found_after_seconds", finding.found_after_seconds.value_or(0))
      .set("input_elements", finding.input_elements())
      .set("failing_cases", finding.failing_cases);
  if (finding.was_interrupted) json.set("interrupted", true);
  if (is_for_record && finding.is_known) {
    json.set("named_as", finding.file.string());
    if (!finding.minimal.tensors.empty()) json.set("case", case_json(finding.minimal));
  }
  return json;
}

Json replayed_json(const std::vector<Replayed>& replayed) {
  Json list = Json::array();
  for (const Replayed& each : replayed) {
    Json json = Json::object();
    json.set("place", each.file.string())
        .set("operator", each.op.empty() ? Value() : Value(each.op));
    json.set("result", std::string(name_of(each.result))).set("reason", each.reason);
    list.add(std::move(json));
  }
  return list;
}

Json summary_json(const RunSummary& summary, const fs::path& out, bool is_for_record) {
  Json findings = Json::array();
  Json known = Json::array();
  Json fixed = Json::array();
  for (const Finding& finding : summary.findings)
    (finding.is_known ? known : findings).add(entry_json(finding, out, is_for_record));
  for (const Finding& finding : summary.fixed) fixed.add(entry_json(finding, out, is_for_record));
  Json operators = Json::object();
  for (const auto& [name, tally] : summary.operators) operators.set(name, tally_json(tally));
  Json parts = Json::array();
  for (const RunPart& part : summary.parts) parts.add(part_json(part));

  Json json = Json::object();
  json.set(kRunReportKey, int64_t{1}).set("version", OPSIEVE_VERSION);
  set_provenance(json, summary.device, summary.target);
  if (summary.seed) json.set("seed", static_cast<int64_t>(*summary.seed));
  json.set("outcome", std::string(name_of(outcome_of(summary))))
      .set("shortfalls", shortfalls_json(summary))
      .set("cases", summary.judged())
      .set("seconds", summary.seconds)
      .set("compile_seconds", summary.compile_seconds)
      .set("interrupted", summary.was_interrupted)
      .set("device_error", summary.device_error.empty() ? Value() : Value(summary.device_error))
      .set("findings", std::move(findings))
      .set("known", std::move(known))
      .set("fixed", std::move(fixed))
      .set("failures_not_shrunk", summary.failures_not_pursued)
      .set("unsupported_checks", Json::array_of(summary.device.unsupported_checks))
      .set("skipped_checks", Json::array_of(names_of(summary.skipped)))
      .set("operators", std::move(operators))
      .set("parts", std::move(parts))
      .set("gaps", Json::array_of(summary.gaps));
  if (!summary.replayed.empty()) json.set("stored_cases", replayed_json(summary.replayed));
  return json;
}

}  // namespace

Json run_json(const RunSummary& summary, const fs::path& out) {
  return summary_json(summary, out, false);
}

fs::path record_file(const fs::path& folder, const RunPart& part) {
  std::string name = part.command;
  if (part.command == "fuzz") name += "-" + part.terms.at("operators");
  if (part.shard.count > 1) name += fmt::format("-{}of{}", part.shard.index, part.shard.count);
  return folder / name.append(kRecordExtension);
}

void write_record(const fs::path& file, const RunSummary& summary, const Catalog& catalog) {
  Json progress = Json::object();
  for (const auto& [name, each] : summary.progress) {
    Json json = Json::object();
    json.set("next", each.next)
        .set("unjudged", Json::array_of(each.unjudged))
        .set("unsettled", Json::array_of(each.unsettled))
        .set("aimed", each.aimed);
    progress.set(name, std::move(json));
  }
  Json schemas = Json::array();
  for (const Subject& subject : catalog) {
    if (!subject.is_built_in) schemas.add(schema_json(subject.schema()));
  }
  Json json = summary_json(summary, file.has_parent_path() ? file.parent_path() : ".", true);
  json.set("progress", std::move(progress)).set("schemas", std::move(schemas));
  write_file(file, json.text());
}

}  // namespace opsieve
