#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace opsieve {

// One line of opsieve.toml.
struct Setting {
  // The command whose table it is in. Empty at the top of the file.
  std::string table;
  std::string key;
  // As the command line would give them, with paths made to work from here.
  std::vector<std::string> values;
  bool is_truth = false;
  // As "opsieve.toml:3: check.time".
  std::string place;
};

struct Settings {
  std::filesystem::path file;
  std::vector<Setting> lines;
};

// Reads the file, or with none the nearest opsieve.toml from the working folder upward. Empty if
// there is none. Throws InputError, naming the file and the line.
std::optional<Settings> read_settings(const std::filesystem::path& file);

}  // namespace opsieve
