#pragma once

#include <filesystem>
#include <string>

namespace opsieve {

// opsieve finds its parts from where the running program is, so a tree of them can be moved.

std::filesystem::path program_folder();
// Where the loadable modules are: lib/opsieve beside the program's bin.
std::filesystem::path module_folder();
// The one that holds the Python package.
std::string package_folder();

}  // namespace opsieve
