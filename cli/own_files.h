#pragma once

#include <cstdint>
#include <filesystem>

namespace opsieve {

// The kinds of file that opsieve writes under a name that the user gives.
enum class FileKind : uint8_t {
  run_report,
  run_record,
  import_report,
  operator_list,
  device_list,
  junit,
  html,
  python_test,
  cpp_program,
  bug_report,
};

// Throws InputError unless the file can be written with no loss: it is new or empty, or a pipe, or
// opsieve wrote it as the same kind. So a slip such as `--json found/*.json` replaces no finding.
void check_replaceable(const std::filesystem::path& file, FileKind kind);

}  // namespace opsieve
