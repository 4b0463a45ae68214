#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/util/named.h"
#include "core/value.h"

namespace opsieve {

// A parsed formula over names: an extent such as "2*H" or "sum(repeats)", a feature such as "B*S",
// or a constraint of an operator file. It never changes, and its copies share one tree.
class Expression {
 public:
  enum class Kind : uint8_t {
    constant,
    // The symbols: a name, or a statistic of the tensor of counts that has that name.
    name,
    sum,
    min,
    max,
    // The rest have operands.
    brackets,
    multiply,
    divide,
    floor_divide,
    add,
    subtract,
    // Only constraints have these. Python parses them, since they are in its syntax.
    remainder,
    list,
    less,
    at_most,
    greater,
    at_least,
    equal,
    unequal,
    in,
    negation,
    all,
    any,
  };
  // Gives the value of a symbol, or nothing if it is not known.
  using Lookup = std::function<std::optional<Value>(const Expression& symbol)>;

  // The condition that always holds.
  Expression();
  // For text in the source, which writes shapes as {"T", "2*H"}. Each text is parsed once.
  Expression(const char* text);  // NOLINT(google-explicit-constructor)
  // Takes whole numbers, symbols, + - * / // and brackets. Throws InputError.
  static Expression parse(std::string_view text);
  static Expression constant(Value value);
  static Expression symbol(std::string name, Kind kind = Kind::name);
  // An operand gets brackets if it needs them.
  static Expression of(Kind kind, std::vector<Expression> operands);
  // 1 if there are no factors.
  static Expression product(const std::vector<Expression>& factors);
  // For a sign as Python spells it, such as "//" or "and".
  static Kind kind_of(std::string_view sign);

  Kind kind() const { return node_->kind; }
  bool is_symbol() const { return kind() >= Kind::name && kind() <= Kind::max; }
  bool is_name(std::string_view wanted) const { return kind() == Kind::name && name() == wanted; }
  // Of a symbol: "lens" for both lens and max(lens).
  const std::string& name() const { return std::get<std::string>(node_->value); }
  const std::vector<Expression>& operands() const { return node_->operands; }
  // A parsed expression keeps the text that it was given, so a file is written back as it was.
  const std::string& text() const { return node_->text; }
  bool operator==(const Expression& other) const { return text() == other.text(); }

  // Each of them once, from the left.
  std::vector<Expression> symbols() const;
  // The texts of the symbols, which is what facts call them.
  std::vector<std::string> names() const;
  // Whether any symbol has this name.
  bool mentions(std::string_view wanted) const;
  // With change(part) in place of each part, from the innermost to the whole.
  Expression rewritten(const std::function<Expression(const Expression&)>& change) const;

  // By Python's rules. Empty if it depends on what is not known. Arithmetic stays in int64 as long
  // as it is exact and its divisors are positive. Otherwise it goes on in f64.
  std::optional<Value> evaluate(const Lookup& lookup) const;
  std::optional<Value> evaluate(const Named<Value>& facts) const;
  // As the size of an axis. Throws InputError if the arithmetic does not stay in int64.
  int64_t extent(const Lookup& lookup) const;
  std::optional<double> number(const Named<Value>& facts) const;
  std::optional<int64_t> whole_number(const Named<Value>& facts) const;
  // Both are false if the answer is not known.
  bool holds(const Named<Value>& facts) const;
  bool fails(const Named<Value>& facts) const;

 private:
  struct Node {
    Kind kind;
    std::string text;
    // A constant's value, or a symbol's name.
    Value value;
    std::vector<Expression> operands;
  };

  explicit Expression(Node node);

  std::shared_ptr<const Node> node_;
};

bool is_identifier(std::string_view text);

}  // namespace opsieve
