#include "core/expression.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <map>

#include "core/util/error.h"
#include "core/util/lists.h"

namespace opsieve {
namespace {

using ExpressionKind = Expression::Kind;

// Also bounds the recursion.
constexpr size_t kMaxLength = 200;

struct Sign {
  std::string_view text;
  // An operand that binds more loosely than its operator needs brackets.
  int looseness = 0;
};

// In the order of Expression::Kind.
constexpr std::array<Sign, 23> kSigns = {
    {{"value"}, {"name"},  {"sum"},   {"min"},   {"max"},    {"()"},     {"*", 1},  {"/", 1},
     {"//", 1}, {"+", 2},  {"-", 2},  {"%", 1},  {"list"},   {"<", 3},   {"<=", 3}, {">", 3},
     {">=", 3}, {"==", 3}, {"!=", 3}, {"in", 3}, {"not", 4}, {"and", 5}, {"or", 6}}};

const Sign& sign_of(ExpressionKind kind) { return kSigns[static_cast<size_t>(kind)]; }

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_word(char c) {
  return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

void check_length(std::string_view text) {
  if (text.size() > kMaxLength) throw InputError("is longer than {} characters", kMaxLength);
}

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text), rest_(text) {}

  Expression whole() {
    check_length(text_);
    Expression result = chain(2);
    if (!rest_.empty()) fail("has text that is no part of a size");
    return result;
  }

 private:
  using enum Expression::Kind;

  // Factors that are joined by signs of at most this looseness.
  Expression chain(int looseness) {
    if (looseness == 0) return factor();
    Expression result = chain(looseness - 1);
    while (const std::optional<ExpressionKind> kind = take_sign(looseness))
      result = Expression::of(*kind, {result, chain(looseness - 1)});
    return result;
  }

  std::optional<ExpressionKind> take_sign(int looseness) {
    for (const ExpressionKind kind : {multiply, floor_divide, divide, add, subtract}) {
      if (sign_of(kind).looseness == looseness && take(sign_of(kind).text)) return kind;
    }
    return std::nullopt;
  }

  Expression factor() {
    if (take("-")) return Expression::of(subtract, {Expression::constant(0), factor()});
    if (take("(")) return closed(Expression::of(brackets, {chain(2)}));
    std::string first = word();
    if (is_digit(first[0])) return number(first);
    if (is_one_of(first, {"sum", "min", "max"}) && take("("))
      return closed(Expression::symbol(word(), Expression::kind_of(first)));
    // As in x.offset.
    if (take(".")) first += "." + word();
    // An element of a list attribute.
    if (take("[")) {
      first += "[" + word() + "]";
      if (!take("]")) fail("lacks a closing bracket");
    }
    return Expression::symbol(std::move(first));
  }

  Expression number(const std::string& digits) const {
    int64_t value = 0;
    const char* const last = digits.data() + digits.size();
    const auto [end, error] = std::from_chars(digits.data(), last, value);
    if (error != std::errc()) fail("is too large");
    if (end != last) fail("needs * between a number and a name");
    return Expression::constant(value);
  }

  Expression closed(Expression inside) {
    if (!take(")")) fail("lacks a closing bracket");
    return inside;
  }

  std::string word() {
    skip_spaces();
    const size_t length = std::ranges::find_if_not(rest_, is_word) - rest_.begin();
    if (length == 0) fail("lacks a number or a name");
    std::string result(rest_.substr(0, length));
    rest_.remove_prefix(length);
    return result;
  }

  bool take(std::string_view sign) {
    skip_spaces();
    if (!rest_.starts_with(sign)) return false;
    rest_.remove_prefix(sign.size());
    return true;
  }

  void skip_spaces() {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
  }

  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError("{:?} {}", text_, cause);
  }

  std::string_view text_;
  std::string_view rest_;
};

bool is_true(const Value& value) {
  if (const auto* truth = std::get_if<bool>(&value)) return *truth;
  if (const auto* list = std::get_if<std::vector<int64_t>>(&value)) return !list->empty();
  return !is_none(value) && value != Value("") && number_of(value) != 0.0;
}

// As in Python, true is 1 and false is 0.
std::optional<double> as_number(const Value& value) {
  const auto* truth = std::get_if<bool>(&value);
  return truth != nullptr ? std::optional(*truth ? 1.0 : 0.0) : number_of(value);
}

std::optional<int64_t> in_int64(ExpressionKind kind, int64_t a, int64_t b) {
  using enum Expression::Kind;
  int64_t result = 0;
  if ((kind == add && !__builtin_add_overflow(a, b, &result)) ||
      (kind == subtract && !__builtin_sub_overflow(a, b, &result)) ||
      (kind == multiply && !__builtin_mul_overflow(a, b, &result))) {
    return result;
  }
  if (b > 0 && (kind == floor_divide || (kind == divide && a % b == 0)))
    return a / b - (a % b < 0 ? 1 : 0);
  return std::nullopt;
}

std::optional<Value> combined(ExpressionKind kind, const Value& left, const Value& right) {
  using enum Expression::Kind;
  if (std::holds_alternative<int64_t>(left) && std::holds_alternative<int64_t>(right)) {
    if (const auto exact = in_int64(kind, std::get<int64_t>(left), std::get<int64_t>(right)))
      return *exact;
  }
  const std::optional<double> a = as_number(left);
  const std::optional<double> b = as_number(right);
  if (kind == equal || kind == unequal) return (a ? a == b : left == right) == (kind == equal);
  if (!a || !b) return std::nullopt;
  switch (kind) {
    case less: return *a < *b;
    case at_most: return *a <= *b;
    case greater: return *a > *b;
    case at_least: return *a >= *b;
    case add: return *a + *b;
    case subtract: return *a - *b;
    case multiply: return *a * *b;
    case divide: return *a / *b;
    case floor_divide: return std::floor(*a / *b);
    default: return *a - *b * std::floor(*a / *b);
  }
}

// `settling` if some part's truth is that, even while another part is not known.
template <class Evaluate>
std::optional<Value> settled(bool settling, const std::vector<Expression>& parts, Evaluate truth) {
  bool is_known = true;
  for (const Expression& part : parts) {
    const std::optional<Value> value = truth(part);
    if (value && is_true(*value) == settling) return settling;
    is_known &= value.has_value();
  }
  return is_known ? std::optional<Value>(!settling) : std::nullopt;
}

}  // namespace

Expression::Expression(Node node) : node_(std::make_shared<const Node>(std::move(node))) {}

Expression::Expression() : Expression(constant(true)) {}

Expression::Expression(const char* text) {
  thread_local std::map<std::string, Expression, std::less<>> parsed;
  auto found = parsed.find(std::string_view(text));
  if (found == parsed.end()) found = parsed.emplace(text, parse(text)).first;
  node_ = found->second.node_;
}

Expression Expression::parse(std::string_view text) {
  Expression parsed = Parser(text).whole();
  if (parsed.text() == text) return parsed;
  return Expression(Node{parsed.kind(), std::string(text), parsed.node_->value, parsed.operands()});
}

Expression Expression::constant(Value value) {
  std::string text = format_value(value);
  return Expression(Node{Kind::constant, std::move(text), std::move(value)});
}

Expression Expression::symbol(std::string name, Kind kind) {
  std::string text = kind == Kind::name ? name : fmt::format("{}({})", sign_of(kind).text, name);
  return Expression(Node{kind, std::move(text), std::move(name)});
}

Expression Expression::of(Kind kind, std::vector<Expression> operands) {
  const auto [sign, looseness] = sign_of(kind);
  const std::string_view gap = looseness > 2 ? " " : "";
  std::string text;
  for (Expression& operand : operands) {
    // Signs of one looseness apply from the left, so a-(b-c) needs its brackets.
    const int on_the_right = &operand != operands.data() ? 1 : 0;
    if (looseness > 0 && sign_of(operand.kind()).looseness + on_the_right > looseness)
      operand = of(Kind::brackets, {operand});
    if (on_the_right == 1) text.append(gap).append(looseness > 0 ? sign : ", ").append(gap);
    text += operand.text();
  }
  if (kind == Kind::negation) text = "not " + text;
  if (looseness == 0) text = "(" + text + ")";
  return Expression(Node{kind, std::move(text), {}, std::move(operands)});
}

Expression Expression::product(const std::vector<Expression>& factors) {
  Expression result = factors.empty() ? constant(1) : factors.front();
  for (size_t i = 1; i < factors.size(); ++i) result = of(Kind::multiply, {result, factors[i]});
  return result;
}

Expression::Kind Expression::kind_of(std::string_view sign) {
  const auto* const found = std::ranges::find(kSigns, sign, &Sign::text);
  if (found == kSigns.end()) throw InputError("{:?} is not an operation", sign);
  return static_cast<Kind>(found - kSigns.begin());
}

std::vector<Expression> Expression::symbols() const {
  if (is_symbol()) return {*this};
  std::vector<Expression> all;
  for (const Expression& operand : operands()) {
    for (const Expression& each : operand.symbols()) add_once(all, each);
  }
  return all;
}

std::vector<std::string> Expression::names() const {
  return transformed(symbols(), &Expression::text);
}

bool Expression::mentions(std::string_view wanted) const {
  if (is_symbol()) return name() == wanted;
  return std::ranges::any_of(operands(),
                             [&](const Expression& operand) { return operand.mentions(wanted); });
}

Expression Expression::rewritten(const std::function<Expression(const Expression&)>& change) const {
  std::vector<Expression> changed = operands();
  for (Expression& operand : changed) operand = operand.rewritten(change);
  if (changed == operands()) return change(*this);
  const Expression rebuilt = of(kind(), std::move(changed));
  return change(rebuilt);
}

std::optional<Value> Expression::evaluate(const Lookup& lookup) const {
  if (kind() == Kind::constant) return node_->value;
  if (is_symbol()) return lookup(*this);
  const auto value_of = [&](const Expression& part) { return part.evaluate(lookup); };
  if (kind() == Kind::all || kind() == Kind::any)
    return settled(kind() == Kind::any, operands(), value_of);
  std::optional<Value> first = value_of(operands().front());
  if (!first || kind() == Kind::brackets) return first;
  if (kind() == Kind::negation) return !is_true(*first);
  const auto with_first = [&](const Expression& part) {
    const std::optional<Value> second = value_of(part);
    return second ? combined(kind() == Kind::in ? Kind::equal : kind(), *first, *second) : second;
  };
  return kind() == Kind::in ? settled(true, operands()[1].operands(), with_first)
                            : with_first(operands()[1]);
}

std::optional<Value> Expression::evaluate(const Named<Value>& facts) const {
  return evaluate([&](const Expression& wanted) {
    const Value* fact = facts.find(wanted.text());
    return fact != nullptr ? std::optional(*fact) : std::nullopt;
  });
}

int64_t Expression::extent(const Lookup& lookup) const {
  check_length(text());
  const Value value = evaluate(lookup).value_or(Value());
  if (const auto* whole = std::get_if<int64_t>(&value)) return *whole;
  // An operand that is at fault throws first.
  int64_t last = 0;
  for (const Expression& operand : operands()) last = operand.extent(lookup);
  if (operands().empty()) throw InputError("{} is not a whole number", text());
  if (kind() != Kind::divide && kind() != Kind::floor_divide)
    throw InputError("{:?} is too large", text());
  throw InputError("{:?} {}", text(),
                   last > 0 ? "leaves a remainder" : "divides by a number that is not positive");
}

std::optional<double> Expression::number(const Named<Value>& facts) const {
  return number_of(evaluate(facts).value_or(Value()));
}

std::optional<int64_t> Expression::whole_number(const Named<Value>& facts) const {
  const double result = number(facts).value_or(NAN);
  if (!(std::abs(result) < 0x1p53) || result != std::floor(result)) return std::nullopt;
  return static_cast<int64_t>(result);
}

bool Expression::holds(const Named<Value>& facts) const {
  return is_true(evaluate(facts).value_or(false));
}

bool Expression::fails(const Named<Value>& facts) const {
  return !is_true(evaluate(facts).value_or(true));
}

bool is_identifier(std::string_view text) {
  return !text.empty() && !is_digit(text[0]) && std::ranges::all_of(text, is_word);
}

}  // namespace opsieve
