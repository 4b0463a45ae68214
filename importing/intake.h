#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "importing/conventions.h"
#include "importing/reader.h"

namespace opsieve::importing {

// What a command is to read, and with what.
struct Intake {
  std::vector<std::filesystem::path> paths;
  const Catalog& catalog;
  Python python;
  int64_t max_bytes = kDefaultMaxBytes;
  Conventions conventions{python};
};

}  // namespace opsieve::importing
