#pragma once

#include <string_view>

namespace opsieve {

// The end of a command's --help, or for "" of the program's.
std::string_view examples_of(std::string_view command);

}  // namespace opsieve
