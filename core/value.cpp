#include "core/value.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <type_traits>

#include "core/util/lists.h"

namespace opsieve {
namespace {

template <class Number>
bool parse_whole_text(std::string_view text, Number& number) {
  const char* const first = text.data();
  const auto [end, error] = std::from_chars(first, first + text.size(), number);
  return error == std::errc() && end == first + text.size();
}

std::optional<std::vector<int64_t>> parse_list(std::string_view text) {
  if (!text.starts_with('[') || !text.ends_with(']')) return std::nullopt;
  std::vector<int64_t> list;
  if (text == "[]") return list;
  for (const std::string& item : split(text.substr(1, text.size() - 2), ',')) {
    if (!parse_whole_text(item, list.emplace_back())) return std::nullopt;
  }
  return list;
}

}  // namespace

std::string format_value(const Value& value) {
  return std::visit(
      []<class T>(const T& held) -> std::string {
        if constexpr (std::is_same_v<T, std::monostate>) {
          return "none";
        } else if constexpr (std::is_same_v<T, std::vector<int64_t>>) {
          return fmt::format("[{}]", fmt::join(held, ","));
        } else {
          return fmt::format("{}", held);
        }
      },
      value);
}

Value parse_value(std::string_view text) {
  if (text == "none") return {};
  if (text == "true" || text == "false") return text == "true";
  if (int64_t whole = 0; parse_whole_text(text, whole)) return whole;
  if (double real = 0; parse_whole_text(text, real)) return real;
  if (auto list = parse_list(text)) return std::move(*list);
  return std::string(text);
}

std::optional<double> number_of(const Value& value) {
  if (const auto* whole = std::get_if<int64_t>(&value)) return static_cast<double>(*whole);
  if (const auto* real = std::get_if<double>(&value)) return *real;
  return std::nullopt;
}

std::string with_commas(int64_t number) { return fmt::format("{}", fmt::group_digits(number)); }

}  // namespace opsieve
