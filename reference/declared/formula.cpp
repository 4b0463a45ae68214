#include "reference/declared/formula.h"

#include <cmath>

#include "core/util/lists.h"

namespace opsieve::declared {
namespace {

bool is_true(const Value& value) {
  if (const auto* truth = std::get_if<bool>(&value)) return *truth;
  return !is_none(value) && value != Value("") && number_of(value) != 0.0;
}

// As in Python, true is 1 and false is 0.
std::optional<double> as_number(const Value& value) {
  const auto* truth = std::get_if<bool>(&value);
  return truth != nullptr ? std::optional(*truth ? 1.0 : 0.0) : number_of(value);
}

bool are_equal(const Value& a, const Value& b) {
  return as_number(a) ? as_number(a) == as_number(b) : a == b;
}

// One part may settle it while another is not known.
std::optional<Value> connective(const Formula& formula, const Facts& facts) {
  const bool settling = formula.op == "or";
  bool is_known = true;
  for (const Formula& part : formula.parts) {
    const std::optional<Value> value = part.evaluate(facts);
    if (value && is_true(*value) == settling) return settling;
    is_known &= value.has_value();
  }
  return is_known ? std::optional<Value>(!settling) : std::nullopt;
}

std::optional<Value> membership(const Formula& formula, const Facts& facts) {
  const std::optional<Value> wanted = formula.parts.at(0).evaluate(facts);
  bool is_known = wanted.has_value();
  for (const Formula& part : formula.parts.at(1).parts) {
    const std::optional<Value> option = part.evaluate(facts);
    if (wanted && option && are_equal(*wanted, *option)) return true;
    is_known &= option.has_value();
  }
  return is_known ? std::optional<Value>(false) : std::nullopt;
}

// Sizes are far below 2^53, so f64 holds them exactly.
Value arithmetic(std::string_view op, double a, double b) {
  if (op == "<") return a < b;
  if (op == "<=") return a <= b;
  if (op == ">") return a > b;
  if (op == ">=") return a >= b;
  if (op == "+") return a + b;
  if (op == "-") return a - b;
  if (op == "*") return a * b;
  if (op == "/") return a / b;
  return op == "//" ? std::floor(a / b) : a - b * std::floor(a / b);
}

// The least value of the unknown at which `left` has reached or crossed `right`, by bisection.
std::optional<int64_t> crossing(const Formula& left, const Formula& right,
                                const std::function<const Facts&(int64_t)>& facts_at) {
  const auto gap_at = [&](int64_t unknown) {
    const Facts& facts = facts_at(unknown);
    return left.number(facts).value_or(NAN) - right.number(facts).value_or(NAN);
  };
  int64_t low = 1;
  int64_t high = INT32_MAX;
  const double first_gap = gap_at(low);
  if (first_gap == 0) return low;
  if (!(first_gap * gap_at(high) <= 0)) return std::nullopt;
  while (high - low > 1) {
    const int64_t middle = low + (high - low) / 2;
    (first_gap * gap_at(middle) > 0 ? low : high) = middle;
  }
  return high;
}

}  // namespace

Formula Formula::read(const Field& field) {
  Formula formula{field[0].text()};
  if (is_one_of(formula.op, {"value", "name"})) {
    formula.value = field[1].scalar();
  } else {
    for (size_t i = 1; i < field.size(); ++i) formula.parts.push_back(read(field[i]));
  }
  return formula;
}

std::optional<Value> Formula::evaluate(const Facts& facts) const {
  if (op == "value") return value;
  if (op == "name") {
    const Value* fact = facts.find(std::get<std::string>(value));
    return fact != nullptr ? std::optional(*fact) : std::nullopt;
  }
  if (op == "and" || op == "or") return connective(*this, facts);
  if (op == "in") return membership(*this, facts);
  const std::optional<Value> a = parts.at(0).evaluate(facts);
  if (!a) return std::nullopt;
  if (op == "not") return !is_true(*a);
  const std::optional<Value> b = parts.at(1).evaluate(facts);
  if (!b) return std::nullopt;
  if (op == "==" || op == "!=") return are_equal(*a, *b) == (op == "==");
  if (!as_number(*a) || !as_number(*b)) return std::nullopt;
  return arithmetic(op, *as_number(*a), *as_number(*b));
}

std::optional<double> Formula::number(const Facts& facts) const {
  return number_of(evaluate(facts).value_or(Value()));
}

std::optional<int64_t> Formula::whole_number(const Facts& facts) const {
  const double result = number(facts).value_or(NAN);
  if (!(std::abs(result) < 0x1p53) || result != std::floor(result)) return std::nullopt;
  return static_cast<int64_t>(result);
}

bool Formula::holds(const Facts& facts) const { return is_true(evaluate(facts).value_or(false)); }

bool Formula::fails(const Facts& facts) const { return !is_true(evaluate(facts).value_or(true)); }

std::vector<std::string> Formula::names() const {
  std::vector<std::string> all;
  if (op == "name") all.push_back(format_value(value));
  for (const Formula& part : parts) {
    for (const std::string& name : part.names()) add_once(all, name);
  }
  return all;
}

std::vector<int64_t> Formula::turning_points(
    int64_t now, const std::function<const Facts&(int64_t)>& facts_at) const {
  std::vector<int64_t> points;
  for (const Formula& part : parts) {
    for (const int64_t point : part.turning_points(now, facts_at)) add_once(points, point);
  }
  if (!is_one_of(op, {"<", "<=", ">", ">=", "==", "!=", "in"})) return points;
  const Formula& left = parts[0];
  for (const Formula& right : op == "in" ? parts[1].parts : std::vector{parts[1]}) {
    if (left.op != "%") {
      if (const auto point = crossing(left, right, facts_at)) add_once(points, *point);
      continue;
    }
    const int64_t divisor = left.parts[1].whole_number(facts_at(now)).value_or(0);
    if (divisor < 1) continue;
    const int64_t near = now / divisor * divisor + right.whole_number(facts_at(now)).value_or(0);
    for (const int64_t point : {near, near + divisor}) add_once(points, point);
  }
  return points;
}

}  // namespace opsieve::declared
