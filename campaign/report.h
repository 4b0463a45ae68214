#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "campaign/finding.h"
#include "campaign/tally.h"
#include "core/json.h"
#include "core/schema.h"

namespace opsieve {

// The first key of a run's JSON. Its value is the version of that format.
inline constexpr std::string_view kRunReportKey = "opsieve_run";

// Each ends in a newline.
std::string describe(const Finding& finding, const Catalog& catalog);
std::string describe(const RunSummary& summary);

// Findings' files are given relative to `out`.
Json run_json(const RunSummary& summary, const std::filesystem::path& out);

// As a POSIX shell reads it back.
std::string shell_word(std::string_view text);
// Without the control characters that would drive a terminal. Later lines are indented.
std::string printable(std::string_view text, std::string_view indent = "");

}  // namespace opsieve
