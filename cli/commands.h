#pragma once

#include "cli/arguments.h"

// Each returns its exit status, or throws InputError or DeviceError.
namespace opsieve {

inline constexpr double kDefaultSearchSeconds = 10;
// The fuzz target gets `opsieve fuzz`'s own arguments through this variable, as a JSON list.
inline constexpr const char* kFuzzArgumentsVariable = "OPSIEVE_FUZZ_ARGUMENTS";
// And the project's operator files through this one, since it does not read opsieve.toml.
inline constexpr const char* kFuzzProjectFilesVariable = "OPSIEVE_FUZZ_PROJECT_FILES";

int ops_command(const Arguments& arguments);
int check_command(Arguments arguments);
int replay_command(const Arguments& arguments);
int minimize_command(const Arguments& arguments);
int fuzz_command(const Arguments& arguments);
int export_command(const Arguments& arguments);
int new_command(const Arguments& arguments);
int doctor_command(const Arguments& arguments);
int merge_command(const Arguments& arguments);
int report_command(const Arguments& arguments);
int import_command(const Arguments& arguments);
int judge_command(const Arguments& arguments);

// Throws DeviceError if this copy of opsieve has none.
std::filesystem::path find_fuzz_target();

}  // namespace opsieve
