#include "reports/markup.h"

#include <fmt/format.h>

#include "reports/legible.h"

namespace opsieve {
namespace {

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

Markup::Markup(std::string_view text) : source_(escaped(text, false)) {}

Markup Markup::verbatim(std::string_view source) {
  Markup markup;
  markup.source_ = source;
  return markup;
}

Markup tag(std::string_view name, const Markup::Attributes& attributes, const Markup& content) {
  std::string start(name);
  for (const auto& [key, value] : attributes)
    start += fmt::format(" {}=\"{}\"", key, escaped(value, true));
  return Markup::verbatim(fmt::format("<{}>{}</{}>", start, content.source(), name));
}

Markup table(std::string_view style, const std::vector<Markup>& headings, const Rows& rows) {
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
