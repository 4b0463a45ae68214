#pragma once

#include <filesystem>
#include <string>

#include "core/util/named.h"

// The files of code that a run has run, each with its hash.
namespace opsieve {

// Adds a file that a worker has loaded, unless it is listed or is gone. One in the working folder
// is listed by its relative path, so that a run can go on in a copy of that folder.
void add_loaded_source(const std::filesystem::path& file, Named<std::string>& sources);

// Says which file has changed since `before` was recorded, or is empty. `now` has only the files
// that are loaded at the start, so the others are read again.
std::string first_changed_source(const Named<std::string>& before, const Named<std::string>& now);

}  // namespace opsieve
