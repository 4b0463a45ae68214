#pragma once

#include <filesystem>
#include <functional>
#include <string_view>
#include <vector>

namespace opsieve::ascendc {

namespace fs = std::filesystem;

// Fills an empty folder, and returns the files that it read to do so.
using MakeEntry = std::function<std::vector<fs::path>(const fs::path& folder)>;

// The folder of the entry that `key` describes. It is made if it is missing, or if a file that it
// was made from has changed. Of several processes that want it, one makes it and the others wait.
// Throws DeviceError.
fs::path cached(std::string_view label, std::string_view key, const MakeEntry& make);

}  // namespace opsieve::ascendc
