#pragma once

#include <string>
#include <string_view>

#include "campaign/record/tally.h"
#include "cli/arguments.h"
#include "cli/own_files.h"
#include "core/util/json.h"

// What a command leaves behind: its text, its reports and its exit status.
namespace opsieve {

// Exit statuses.
inline constexpr int kNothingFound = 0;
inline constexpr int kFindings = 1;
inline constexpr int kBadInput = 2;
inline constexpr int kNoVerdict = 3;

// To stdout, or to stderr if a report is going there.
void print_text(const Arguments& arguments, std::string_view text);

// A line that names the file, if the command took settings from one.
std::string describe_settings(const Arguments& arguments);

// To the file, or to stdout for "-".
void write_output(const std::string& file, std::string_view text);
// Only if --json is given.
void write_json(const Arguments& arguments, const Json& json);

// Throws InputError now if a report could not be written later.
void check_reports_writable(const Arguments& arguments,
                            FileKind kind_of_json = FileKind::run_report);
// Findings' files are given relative to `out`.
void write_reports(const Arguments& arguments, const RunSummary& summary, const Catalog& catalog,
                   const std::filesystem::path& out);

// With no verdict, it also says why on stderr.
int exit_status_of(const RunSummary& summary);

}  // namespace opsieve
