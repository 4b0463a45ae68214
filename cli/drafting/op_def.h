#pragma once

#include <filesystem>
#include <optional>

#include "cli/drafting/draft.h"

namespace opsieve::drafting {

// Reads the OpDef class Foo from a file, or from the .cpp files below a folder. Returns the
// arguments of the aclnnFoo that CANN generates from it. Throws InputError.
std::optional<std::vector<Argument>> arguments_in_op_def(const std::filesystem::path& path,
                                                         const std::string& function);

}  // namespace opsieve::drafting
