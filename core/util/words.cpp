#include "core/util/words.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "core/util/lists.h"
#include "core/value.h"

namespace opsieve {

std::string plural(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

std::string lower_case(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
           contains(std::string_view("_-+=:,./@%"), c);
  };
  if (!text.empty() && std::all_of(text.begin(), text.end(), is_plain)) return std::string(text);
  return "'" + join(split(text, '\''), "'\\''") + "'";
}

}  // namespace opsieve
