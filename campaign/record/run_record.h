#pragma once

#include <filesystem>
#include <string_view>

#include "campaign/record/tally.h"
#include "core/util/json.h"
#include "properties/catalog.h"

// A run as JSON: the report of --json, and the record that a run keeps beside its findings, from
// which it is resumed, merged and reported.
namespace opsieve {

// The first key of both. Its value is the version of their format.
inline constexpr std::string_view kRunReportKey = "opsieve_run";
// Not .json, so that *.json in a run's folder are its findings.
inline constexpr std::string_view kRecordExtension = ".run";
inline constexpr int64_t kMostBytesOfARecord = int64_t{256} << 20;

// Findings' files are given relative to `out`.
Json run_json(const RunSummary& summary, const std::filesystem::path& out);
// Whether a file's text is a report or a record.
bool is_run_json(std::string_view text);
// Whether the findings that a report names are beside it, as they are if it was written to --out.
bool lies_among_its_findings(std::string_view text, const std::filesystem::path& file);

// As "check.run", "check-2of4.run" or "fuzz-anti_quant.run" in `folder`.
std::filesystem::path record_file(const std::filesystem::path& folder, const RunPart& part);
// The findings must have been saved in the file's folder.
void write_record(const std::filesystem::path& file, const RunSummary& summary,
                  const Catalog& catalog);
// A record, or a report that lies among its findings. The catalog gains the outline of each
// operator that it lacks. Throws InputError, naming the file and the field.
RunSummary read_record(const std::filesystem::path& file, Catalog& catalog);
// Of any size that a run could have saved.
Finding read_finding_file(const std::filesystem::path& file, const Catalog& catalog);

}  // namespace opsieve
