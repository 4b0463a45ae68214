#include "campaign/clock.h"
#include "campaign/report.h"

namespace opsieve {
namespace {

Json counts_json(const Named<int64_t>& counts) {
  Json json = Json::object();
  for (const auto& [name, count] : counts) json.set(name, count);
  return json;
}

Json tally_json(const Tally& tally) {
  Json coverage = Json::object();
  for (const auto& [feature, counts] : tally.coverage) coverage.set(feature, counts_json(counts));
  Json json = Json::object();
  json.set("cases", tally.judged())
      .set("passed", tally.passed)
      .set("invalid_refused", tally.rejected)
      .set("failed", tally.failed)
      .set("declined", tally.declined)
      .set("unsupported", tally.unsupported)
      .set("exhausted", tally.exhausted)
      .set("left_out", tally.left_out)
      .set("elements", tally.sharpness.elements)
      .set("sharp_elements", tally.sharpness.sharp)
      .set("vague_cases", tally.vague)
      .set("invariants", counts_json(tally.invariants))
      .set("unsupported_reasons", counts_json(tally.excuses))
      .set("coverage", std::move(coverage));
  return json;
}

Json entry_json(const Finding& finding, const std::filesystem::path& out) {
  namespace fs = std::filesystem;
  const fs::path file = fs::absolute(finding.file)
                            .lexically_normal()
                            .lexically_proximate(fs::absolute(out).lexically_normal());
  Json json = finding_json(finding);
  json.set("operator", finding.minimal.op)
      .set("file", file.string())
      .set("found_after_seconds", finding.found_after_seconds.value_or(0))
      .set("input_elements", finding.input_elements())
      .set("failing_cases", finding.failing_cases);
  return json;
}

}  // namespace

Json run_json(const RunSummary& summary, const std::filesystem::path& out) {
  Json findings = Json::array();
  Json known = Json::array();
  Json fixed = Json::array();
  for (const Finding& finding : summary.findings)
    (finding.is_known ? known : findings).add(entry_json(finding, out));
  for (const Finding& finding : summary.fixed) fixed.add(entry_json(finding, out));
  Json operators = Json::object();
  for (const auto& [name, tally] : summary.operators) operators.set(name, tally_json(tally));

  Json json = Json::object();
  json.set(kRunReportKey, int64_t{1}).set("version", OPSIEVE_VERSION);
  set_provenance(json, summary.device, summary.target);
  if (summary.seed) json.set("seed", static_cast<int64_t>(*summary.seed));
  json.set("cases", summary.judged())
      .set("seconds", summary.seconds)
      .set("interrupted", interrupted.load())
      .set("device_error", summary.device_error.empty() ? Value() : Value(summary.device_error))
      .set("findings", std::move(findings))
      .set("known", std::move(known))
      .set("fixed", std::move(fixed))
      .set("failures_not_shrunk", summary.failures_not_pursued)
      .set("unsupported_checks", Json::array_of(summary.device.unsupported_checks))
      .set("skipped_checks", Json::array_of(names_of(summary.skipped)))
      .set("operators", std::move(operators));
  return json;
}

}  // namespace opsieve
