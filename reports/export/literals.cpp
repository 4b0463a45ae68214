#include "reports/export/literals.h"

#include <bit>

#include "core/util/lists.h"
#include "core/util/named.h"
#include "reports/legible.h"

namespace opsieve {
namespace {

constexpr size_t kLongestInline = 48;
constexpr size_t kLineWidth = 100;

}  // namespace

std::string embedded_file(std::string_view name) {
  static const Named<std::string_view> kFiles = {
#include "embedded_files.inc"
  };
  return std::string(kFiles.at(name));
}

std::string python_string(std::string_view text) {
  std::string literal = "\"";
  while (!text.empty()) {
    const auto byte = static_cast<uint8_t>(text[0]);
    const size_t length = legible_length(text);
    if (byte < ' ' || byte == 0x7f) {
      literal += fmt::format("\\x{:02x}", byte);
    } else if (length == 0) {
      // As Python spells a byte of a file's name that it cannot decode.
      literal += fmt::format("\\udc{:02x}", byte);
    } else {
      if (byte == '"' || byte == '\\') literal += '\\';
      literal += text.substr(0, length);
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return literal + '"';
}

std::string c_string(std::string_view text) {
  std::string literal = "\"";
  for (const unsigned char c : text) {
    // Two question marks may start a trigraph.
    const bool is_plain = c >= ' ' && c < 0x7f && c != '"' && c != '\\' && c != '?';
    literal += is_plain ? std::string(1, static_cast<char>(c)) : fmt::format("\\{:03o}", c);
  }
  return literal + '"';
}

std::string comment(std::string_view marker, const std::vector<std::string>& lines) {
  std::string text;
  for (std::string line : split(legible(join(lines, "\n")), '\n')) {
    line.erase(line.find_last_not_of(" \t") + 1);
    // Either would make C++ take the next line for more of the comment.
    if (line.ends_with('\\') || line.ends_with("?\?/")) line += " .";
    text += fmt::format("{}{}{}\n", marker, line.empty() ? "" : " ", line);
  }
  return text;
}

std::string exact_number(double value) {
  if (std::isnan(value)) return "nan";
  if (value == 0 && std::signbit(value)) return "-0.0";
  const std::string digits = fmt::format("{}", value);
  // C++ refuses to narrow a long integer.
  return std::abs(value) >= 0x1p53 && digits.find_first_of(".ei") == std::string::npos
             ? digits + ".0"
             : digits;
}

std::vector<double> number_of_each_code(DType dtype) {
  std::vector<double> numbers(256);
  for (size_t code = 0; code < numbers.size(); ++code) {
    const auto byte = static_cast<std::byte>(code);
    numbers[code] = decode(dtype, &byte);
  }
  return numbers;
}

std::vector<Repeated> repeats_of(int64_t count, const std::function<bool(int64_t)>& repeats_last,
                                 const std::function<std::string(int64_t)>& item_at) {
  std::vector<Repeated> repeats;
  for (int64_t i = 0; i < count; ++i) {
    if (i == 0 || !repeats_last(i)) repeats.push_back({item_at(i), 0});
    ++repeats.back().count;
  }
  return repeats;
}

std::vector<Repeated> repeats_of(const std::vector<double>& values) {
  const auto bits = [&](int64_t i) { return std::bit_cast<uint64_t>(values[i]); };
  return repeats_of(
      std::ssize(values), [&](int64_t i) { return bits(i) == bits(i - 1); },
      [&](int64_t i) { return exact_number(values[i]); });
}

std::string bracketed(std::string_view brackets, const std::vector<std::string>& items,
                      std::string_view indent) {
  const std::string inline_form = join(items, ", ");
  if (inline_form.size() <= kLongestInline) return brackets[0] + inline_form + brackets[1];
  std::string text(1, brackets[0]);
  size_t width = kLineWidth;
  for (const std::string& item : items) {
    if (width + item.size() + 2 > kLineWidth) {
      text += fmt::format("\n{}   ", indent);
      width = indent.size() + 3;
    }
    text += fmt::format(" {},", item);
    width += item.size() + 2;
  }
  return fmt::format("{}\n{}{}", text, indent, brackets[1]);
}

}  // namespace opsieve
