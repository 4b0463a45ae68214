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

  Markup& operator+=(const Markup& more) {
    source_ += more.source_;
    return *this;
  }
  const std::string& source() const { return source_; }
  bool empty() const { return source_.empty(); }

 private:
  std::string source_;
};

inline Markup operator+(Markup first, const Markup& second) { return first += second; }

Markup tag(std::string_view name, const Markup::Attributes& attributes, const Markup& content);
inline Markup tag(std::string_view name, const Markup& content) { return tag(name, {}, content); }
// An HTML element of one class.
inline Markup styled(std::string_view name, std::string_view style, const Markup& content) {
  return tag(name, {{"class", std::string(style)}}, content);
}

using Rows = std::vector<std::vector<Markup>>;
// The first cell of each row is its heading.
Markup table(std::string_view style, const std::vector<Markup>& headings, const Rows& rows);

}  // namespace opsieve
