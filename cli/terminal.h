#pragma once

#include <cstdio>
#include <string_view>

namespace opsieve {

// Whole lines. On a terminal the words that matter are in colour, unless NO_COLOR is set.
void show(std::FILE* stream, std::string_view text);
// One line on a terminal, which the next text replaces. False if stderr is no terminal.
bool show_passing(std::string_view line);

}  // namespace opsieve
