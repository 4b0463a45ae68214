#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "importing/entry.h"
#include "importing/reader.h"

namespace opsieve::importing {

struct FileProblem {
  // Empty if the reason names it.
  std::filesystem::path file;
  std::string reason;
  // It lay in a folder and is in none of the formats, which is no error.
  bool is_other = false;
};

struct SourceVisitor {
  std::function<void(const Entry&)> on_entry;
  std::function<void(const FileProblem&)> on_problem;
  // Asked of each folder. If it says yes, the folder is not looked into.
  std::function<bool(const std::filesystem::path&)> takes_folder;
};

// Reads files and folders of them, in order, until the end or Ctrl-C. A bad file stops no other.
void visit_sources(const std::vector<std::filesystem::path>& paths, const Python& python,
                   const SourceVisitor& visitor);

}  // namespace opsieve::importing
