#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace opsieve {

// As "1,024 cases".
std::string plural(int64_t count, std::string_view noun);
std::string lower_case(std::string text);
// As a POSIX shell reads it back.
std::string shell_word(std::string_view text);

}  // namespace opsieve
