#include "reports/markup.h"

#include <fmt/format.h>

#include <cstdint>

namespace opsieve {
namespace {

// The bytes of the first character, or 0 unless it is one that XML allows and a reader can see.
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

std::string escaped(std::string_view text, bool is_attribute) {
  std::string source;
  for (const char c : legible(text)) {
    switch (c) {
      case '&': source += "&amp;"; break;
      case '<': source += "&lt;"; break;
      case '>': source += "&gt;"; break;
      case '"': source += "&quot;"; break;
      case '\n': source += is_attribute ? "&#10;" : "\n"; break;
      case '\t': source += is_attribute ? "&#9;" : "\t"; break;
      default: source += c;
    }
  }
  return source;
}

}  // namespace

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

Markup::Markup(std::string_view text) : source_(escaped(text, false)) {}

Markup Markup::verbatim(std::string_view source) {
  Markup markup;
  markup.source_ = source;
  return markup;
}

Markup Markup::element(std::string_view name, const Attributes& attributes, const Markup& content) {
  std::string start(name);
  for (const auto& [key, value] : attributes)
    start += fmt::format(" {}=\"{}\"", key, escaped(value, true));
  return verbatim(fmt::format("<{}>{}</{}>", start, content.source_, name));
}

Markup& Markup::operator+=(const Markup& more) {
  source_ += more.source_;
  return *this;
}

Markup table(std::string_view style, const std::vector<Markup>& headings,
             const std::vector<std::vector<Markup>>& rows) {
  Markup head;
  for (const Markup& heading : headings) head += tag("th", {{"scope", "col"}}, heading);
  Markup body;
  for (const std::vector<Markup>& row : rows) {
    Markup cells = tag("th", {{"scope", "row"}}, row.front());
    for (size_t i = 1; i < row.size(); ++i) cells += tag("td", row[i]);
    body += tag("tr", cells) + "\n";
  }
  const Markup top = headings.empty() ? Markup() : tag("thead", tag("tr", head));
  return styled("div", "wide", styled("table", style, top + tag("tbody", body))) + "\n";
}

}  // namespace opsieve
