#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace opsieve {

// XML or HTML. Text becomes markup only by being escaped, so none can be forgotten.
class Markup {
 public:
  using Attributes = std::vector<std::pair<std::string_view, std::string>>;

  Markup() = default;
  // NOLINTBEGIN(google-explicit-constructor): text is given wherever markup is taken
  Markup(std::string_view text);
  Markup(const std::string& text) : Markup(std::string_view(text)) {}
  Markup(const char* text) : Markup(std::string_view(text)) {}
  // NOLINTEND(google-explicit-constructor)

  // Only for what is written in the source.
  static Markup verbatim(std::string_view source);
  static Markup element(std::string_view name, const Attributes& attributes, const Markup& content);

  Markup& operator+=(const Markup& more);
  const std::string& source() const { return source_; }
  bool empty() const { return source_.empty(); }

 private:
  std::string source_;
};

inline Markup operator+(Markup first, const Markup& second) { return first += second; }

inline Markup tag(std::string_view name, const Markup::Attributes& attributes,
                  const Markup& content) {
  return Markup::element(name, attributes, content);
}
inline Markup tag(std::string_view name, const Markup& content) { return tag(name, {}, content); }
// An HTML element of one class.
inline Markup styled(std::string_view name, std::string_view style, const Markup& content) {
  return tag(name, {{"class", std::string(style)}}, content);
}

// The first cell of each row is its heading.
Markup table(std::string_view style, const std::vector<Markup>& headings,
             const std::vector<std::vector<Markup>>& rows);

}  // namespace opsieve
