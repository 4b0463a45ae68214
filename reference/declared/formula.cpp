#include "reference/declared/formula.h"

#include <cmath>

#include "core/lists.h"

namespace opsieve::declared {
namespace {

bool is_true(const Value& value) {
  if (const auto* truth = std::get_if<bool>(&value)) return *truth;
  return !is_none(value) && value != Value("") && number_of(value) != 0.0;
}

bool are_equal(const Value& a, const Value& b) {
  return number_of(a) ? number_of(a) == number_of(b) : a == b;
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
  if (!number_of(*a) || !number_of(*b)) return std::nullopt;
  return arithmetic(op, *number_of(*a), *number_of(*b));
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

}  // namespace opsieve::declared
