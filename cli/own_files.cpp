#include "cli/own_files.h"

#include <algorithm>

#include "campaign/record/case_inputs.h"
#include "campaign/record/run_record.h"
#include "core/util/files.h"

namespace opsieve {
namespace {

namespace fs = std::filesystem;

bool includes(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// Each is known by what every release has written in it.
bool is_of_kind(std::string_view text, FileKind kind) {
  const std::string_view head = text.substr(0, 512);
  const auto has_keys = [&](std::initializer_list<std::string_view> keys) {
    return head.starts_with("{") && std::ranges::all_of(keys, [&](std::string_view key) {
             return includes(text, fmt::format("\"{}\": ", key));
           });
  };
  const bool is_record =
      is_run_json(text) && includes(text, "\"progress\":") && includes(text, "\"schemas\":");
  switch (kind) {
    case FileKind::run_report: return is_run_json(text) && !is_record;
    case FileKind::run_record: return is_record;
    case FileKind::import_report: return includes(head.substr(0, 64), kImportReportKey);
    case FileKind::operator_list:
      return head.starts_with("{\n  \"operators\": [") && has_keys({"aliases", "invariants"});
    case FileKind::device_list:
      return head.starts_with("{\n  \"version\": ") && has_keys({"devices", "usable", "remedy"});
    case FileKind::junit:
      return head.starts_with("<?xml") && includes(head, "<testsuites name=\"opsieve\"");
    case FileKind::html:
      return head.starts_with("<!DOCTYPE") && includes(head, "<title>opsieve on ");
    case FileKind::python_test: return head.starts_with("# Exported by opsieve ");
    case FileKind::cpp_program:
      return head.starts_with("//") &&
             includes(text.substr(0, text.find("\n#include")), "\n// Exported by opsieve ");
    case FileKind::bug_report:
      return head.starts_with("# `") && includes(head, " check on `") &&
             includes(text, "found by opsieve");
  }
  return false;
}

std::string_view name_of(FileKind kind) {
  constexpr std::string_view kNames[] = {"a JSON report",           "a run's record",
                                         "a report of an import",   "a list of operators",
                                         "a list of devices",       "a JUnit report",
                                         "an HTML report",          "an exported Python test",
                                         "an exported C++ program", "an exported bug report"};
  return kNames[static_cast<size_t>(kind)];
}

}  // namespace

void check_replaceable(const fs::path& file, FileKind kind) {
  check_writable_file(file);
  std::error_code error;
  if (!fs::is_regular_file(file, error)) return;
  const uintmax_t size = fs::file_size(file, error);
  if (size == 0 ||
      (size <= kMostBytesOfARecord && is_of_kind(read_file(file, kMostBytesOfARecord), kind)))
    return;
  throw InputError(
      "{}: is not {} that opsieve wrote, so it is not replaced. Give another name, or delete the "
      "file first",
      file.string(), name_of(kind));
}

}  // namespace opsieve
