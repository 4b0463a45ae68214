#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "importing/case_folder.h"
#include "importing/sources.h"

namespace opsieve::importing {

// What became of one entry.
struct Record {
  std::string file;
  std::string place;
  std::string name;
  std::string api;
  // Empty if no operator here is its function.
  std::string op;
  // Why it was not used; else empty.
  std::string reason;
  CaseFolder::Receipt receipt;
  // The attributes that its case does not have.
  std::vector<std::string> left_out;

  static Record of(const Entry& entry);
};

struct ImportReport {
  std::filesystem::path out;
  std::vector<Record> records;
  std::vector<FileProblem> problems;

  // The entries that are now cases in the folder, whenever they were written.
  int64_t usable() const;
};

std::string describe(const ImportReport& report);
Json report_json(const ImportReport& report);

// A line for each function that no operator here is, since a model has thousands of such calls.
std::string describe_other_functions(const std::vector<Record>& records);
// The files of a folder that were in none of the formats.
std::string describe_other_files(const std::vector<FileProblem>& problems);
// Throws one InputError, with a line for each file that is bad.
void check_files(const std::vector<FileProblem>& problems);

}  // namespace opsieve::importing
