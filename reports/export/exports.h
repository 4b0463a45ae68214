#pragma once

#include <filesystem>
#include <string>

#include "reports/export/reproduction.h"

// docs/guide/export.md describes each. They throw InputError, saying why, for what they cannot
// express.
namespace opsieve {

std::string python_test(const Reproduction& reproduction);
std::string cpp_program(const Reproduction& reproduction);
std::string markdown_report(const Reproduction& reproduction);

// `format` is "npy" or "bin".
void write_tensor_folder(const Reproduction& reproduction, std::string_view format,
                         const std::filesystem::path& folder);

}  // namespace opsieve
