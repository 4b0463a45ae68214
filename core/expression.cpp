#include "core/expression.h"

#include <algorithm>
#include <charconv>

#include "core/util/error.h"

namespace opsieve {
namespace {

// Also bounds the recursion.
constexpr size_t kMaxLength = 200;
// Stands for the two characters of //.
constexpr char kFloorDivision = '\\';

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_word(char c) {
  return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

class Parser {
 public:
  // Without `computes`, the syntax is checked and the symbols are visited, but nothing is computed.
  Parser(std::string_view text, const std::function<int64_t(const Symbol&)>& lookup, bool computes)
      : text_(text), rest_(text), lookup_(lookup), computes_(computes) {}

  int64_t whole() {
    if (text_.size() > kMaxLength) throw InputError("is longer than {} characters", kMaxLength);
    const int64_t value = sum();
    if (!rest_.empty()) fail("has text that is no part of a size");
    return value;
  }

 private:
  int64_t sum() {
    int64_t value = product();
    while (const char op = take("+-")) value = apply(op, value, product());
    return value;
  }

  int64_t product() {
    int64_t value = factor();
    while (char op = take("*/")) {
      if (op == '/' && take("/") != 0) op = kFloorDivision;
      value = apply(op, value, factor());
    }
    return value;
  }

  int64_t factor() {
    if (take("-") != 0) return apply('-', 0, factor());
    if (take("(") != 0) return closed(sum());
    const std::string name = word();
    if (is_digit(name[0])) return number(name);
    if (name == "sum" && take("(") != 0) return closed(lookup_({word(), true}));
    return lookup_({name, false});
  }

  int64_t number(const std::string& digits) const {
    int64_t value = 0;
    const char* const last = digits.data() + digits.size();
    const auto [end, error] = std::from_chars(digits.data(), last, value);
    if (error != std::errc()) fail("is too large");
    if (end != last) fail("needs * between a number and a name");
    return value;
  }

  int64_t closed(int64_t value) {
    if (take(")") == 0) fail("lacks a closing bracket");
    return value;
  }

  int64_t apply(char op, int64_t a, int64_t b) const {
    if (!computes_) return 0;
    if (op == '/' || op == kFloorDivision) {
      if (b <= 0) fail("divides by a number that is not positive");
      if (op == '/' && a % b != 0) fail("leaves a remainder");
      return a / b - (a % b < 0 ? 1 : 0);
    }
    int64_t result = 0;
    if ((op == '+' && __builtin_add_overflow(a, b, &result)) ||
        (op == '-' && __builtin_sub_overflow(a, b, &result)) ||
        (op == '*' && __builtin_mul_overflow(a, b, &result))) {
      fail("is too large");
    }
    return result;
  }

  std::string word() {
    skip_spaces();
    const size_t length = std::find_if_not(rest_.begin(), rest_.end(), is_word) - rest_.begin();
    if (length == 0) fail("lacks a number or a name");
    std::string result(rest_.substr(0, length));
    rest_.remove_prefix(length);
    return result;
  }

  char take(std::string_view options) {
    skip_spaces();
    if (rest_.empty() || options.find(rest_[0]) == std::string_view::npos) return 0;
    const char taken = rest_[0];
    rest_.remove_prefix(1);
    return taken;
  }

  void skip_spaces() {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
  }

  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError("{:?} {}", text_, cause);
  }

  std::string_view text_;
  std::string_view rest_;
  const std::function<int64_t(const Symbol&)>& lookup_;
  bool computes_;
};

}  // namespace

int64_t evaluate(std::string_view expression, const std::function<int64_t(const Symbol&)>& lookup) {
  return Parser(expression, lookup, true).whole();
}

std::vector<Symbol> symbols_of(std::string_view expression) {
  std::vector<Symbol> symbols;
  const std::function<int64_t(const Symbol&)> note = [&](const Symbol& symbol) {
    symbols.push_back(symbol);
    return 0;
  };
  Parser(expression, note, false).whole();
  return symbols;
}

Expression renamed(std::string_view expression, std::string_view from, std::string_view to) {
  Expression result;
  while (!expression.empty()) {
    const auto* end = std::find_if_not(expression.begin(), expression.end(), is_word);
    const std::string_view token =
        expression.substr(0, std::max<size_t>(end - expression.begin(), 1));
    result += token == from ? to : token;
    expression.remove_prefix(token.size());
  }
  return result;
}

bool is_identifier(std::string_view text) {
  return !text.empty() && !is_digit(text[0]) && std::all_of(text.begin(), text.end(), is_word);
}

}  // namespace opsieve
