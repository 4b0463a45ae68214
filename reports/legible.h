#pragma once

#include <string>
#include <string_view>

namespace opsieve {

// The bytes of the first character, or 0 unless it is one that XML allows and a reader can see.
size_t legible_length(std::string_view text);
// Valid UTF-8 with no control character but newline and tab. Any other byte is spelt as \xNN.
std::string legible(std::string_view text);

}  // namespace opsieve
