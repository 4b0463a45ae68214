#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace opsieve {

// As "1,024 cases".
std::string plural(int64_t count, std::string_view noun);
std::string lower_case(std::string text);
// As a POSIX shell reads it back.
std::string shell_word(std::string_view text);

// As " (did you mean anti_quant?)". Empty if no name is close to the word.
std::string did_you_mean(std::string_view word, const std::vector<std::string_view>& names);

template <class Names>
std::string did_you_mean(std::string_view word, const Names& names) {
  return did_you_mean(word, std::vector<std::string_view>(std::begin(names), std::end(names)));
}

}  // namespace opsieve
