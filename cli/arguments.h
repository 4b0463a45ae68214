#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "cli/settings.h"
#include "core/case.h"

namespace opsieve {

// The command line, parsed but not yet looked up.
struct Arguments {
  std::string command;
  std::vector<std::string> operators;
  std::vector<std::filesystem::path> paths;

  std::vector<std::string> devices;
  // On the command line, and not only in the settings.
  bool names_devices = false;
  std::string target;
  std::string profile;
  std::vector<std::string> skipped;
  bool tries_unchecked = false;
  std::string python;
  std::optional<double> timeout_seconds;
  int64_t max_bytes = kDefaultMaxBytes;

  std::vector<std::string> where;
  std::vector<std::filesystem::path> around;
  int64_t seed = 0;
  std::optional<int64_t> cases;
  std::optional<double> seconds;
  std::optional<int> jobs;
  std::string shard = "1/1";
  bool resumes = false;
  bool fail_fast = false;

  std::filesystem::path out = "findings";
  std::string json;
  std::string junit;
  std::string html;
  std::vector<std::filesystem::path> known;
  double shrink_seconds = 20;

  std::filesystem::path cases_out = "cases";
  // Each is FUNCTION=OPERATOR.
  std::vector<std::string> renames;
  bool skips_tensors = false;

  std::string format;
  std::string exported;

  // An aclnn function, and where to read its arguments.
  std::string function;
  std::string declared_in;

  // The project's settings, if any were read.
  std::filesystem::path settings_file;
  bool ignores_settings = false;
  // Its operator files, if the command names operators of its own. A name is looked up in them.
  std::vector<std::string> project_files;

  // Ours, as they were given and as the settings add to them, and those after "--".
  std::vector<std::string> words;
  std::vector<std::string> fuzzer_flags;
};

// The exit status instead, if help has been printed. Throws InputError.
std::variant<Arguments, int> parse_arguments(std::vector<std::string> words,
                                             decltype(&read_settings) find_settings = nullptr);

}  // namespace opsieve
