#include "reports/legible.h"

#include <fmt/format.h>

#include <cstdint>

namespace opsieve {

size_t legible_length(std::string_view text) {
  const auto byte = [&](size_t i) { return static_cast<uint8_t>(text[i]); };
  if (byte(0) < 0x80)
    return (byte(0) >= ' ' && byte(0) != 0x7f) || text[0] == '\n' || text[0] == '\t' ? 1 : 0;
  const size_t length = byte(0) >= 0xf8 ? 0 : byte(0) >= 0xf0 ? 4 : byte(0) >= 0xe0 ? 3 : 2;
  if (byte(0) < 0xc0 || length == 0 || text.size() < length) return 0;
  uint32_t code = byte(0) & (0x7fU >> length);
  for (size_t i = 1; i < length; ++i) {
    if ((byte(i) & 0xc0) != 0x80) return 0;
    code = code << 6 | (byte(i) & 0x3fU);
  }
  constexpr uint32_t kLeastOfLength[] = {0, 0, 0xa0, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
  // These end a line for some readers, or make the text after them run backwards.
  const bool steers = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  const bool is_character = code != 0xfffe && code != 0xffff && code <= 0x10ffff;
  return code >= kLeastOfLength[length] && is_character && !is_surrogate && !steers ? length : 0;
}

std::string legible(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const size_t length = legible_length(text);
    if (length > 0) {
      result += text.substr(0, length);
    } else {
      result += fmt::format("\\x{:02x}", static_cast<uint8_t>(text[0]));
    }
    text.remove_prefix(length > 0 ? length : 1);
  }
  return result;
}

}  // namespace opsieve
