#pragma once

#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

#include "campaign/triage/finding.h"
#include "properties/catalog.h"

namespace opsieve {

// The first key of the JSON of `opsieve import`.
inline constexpr std::string_view kImportReportKey = "opsieve_import";

// A case that the user named.
struct CaseInput {
  std::filesystem::path file;
  Case c;
  // If the file is a finding's.
  std::optional<Finding> finding;
  // Only its folder was named.
  bool is_from_a_folder = false;
};

// The text of a case file, which stands at `file`. Throws InputError, naming the file and field.
CaseInput read_case_text(std::string_view text, const std::filesystem::path& file,
                         const Catalog& catalog, int64_t max_bytes);

// Case files, findings, libFuzzer inputs, and folders of them. A libFuzzer input has its
// operator's name as its folder or before the first dot, and means a case only within a scope.
// Throws one InputError with a line for every file that is bad.
std::vector<CaseInput> read_case_inputs(const std::vector<std::filesystem::path>& paths,
                                        const Catalog& catalog, const Scope& scope,
                                        bool skips_other_files = false);

// The findings among the files. Plain cases beside them are passed over, and so are the
// findings of operator files that the command has not named. `out` is where the run saves its own,
// if it does: a folder that holds those is refused.
std::vector<Finding> read_known(const std::vector<std::filesystem::path>& paths,
                                const Catalog& catalog, int64_t max_bytes,
                                const std::optional<std::filesystem::path>& out);

}  // namespace opsieve
