#include "core/condition.h"

#include <algorithm>
#include <bit>

#include "core/dtype.h"
#include "core/util/error.h"
#include "core/util/lists.h"

namespace opsieve {
namespace {

using Test = Condition::Test;

// Far past any size, and safe to add to.
constexpr int64_t kLargestNumber = int64_t{1} << 53;

int64_t whole_number(std::string_view word, std::string_view condition) {
  const Value value = parse_value(word);
  const auto* number = std::get_if<int64_t>(&value);
  if (number == nullptr || *number > kLargestNumber || *number < -kLargestNumber) {
    throw InputError("{:?}: {:?} is not a whole number of a usable size", condition, word);
  }
  return *number;
}

Value option(const std::string& word) {
  const std::optional<DType> dtype = word == "half" ? std::nullopt : parse_dtype(word);
  return dtype ? Value(std::string(name_of(*dtype))) : parse_value(word);
}

// At the commas that are not inside a list, as in [0,1],[1,0].
std::vector<std::string> split_options(std::string_view text) {
  std::vector<std::string> words;
  for (const std::string& part : split(text, ',')) {
    if (!words.empty() && words.back().starts_with('[') && !words.back().ends_with(']')) {
      words.back() += "," + part;
    } else {
      words.push_back(part);
    }
  }
  return words;
}

std::string options_text(const std::vector<Value>& values, std::string_view separator) {
  return join(transformed(values, format_value), separator);
}

}  // namespace

Condition Condition::parse(std::string_view text) {
  std::string compact(text);
  std::erase(compact, ' ');
  std::ranges::replace(compact, '|', ',');
  const size_t at = std::min(compact.find_first_of("=!<>"), compact.size());
  const size_t after = std::min(compact.find_first_not_of("=!<>", at), compact.size());
  const std::string sign = compact.substr(at, after - at);
  const std::string right = compact.substr(after);
  const std::vector<std::string> left = split(compact.substr(0, at), '%');
  const bool is_equality = is_one_of(sign, {"=", "==", "!="});
  if (left[0].empty() || right.empty() || left.size() > 2 ||
      !(is_equality || is_one_of(sign, {"<", "<=", ">", ">="})) ||
      (left.size() == 2 && !is_equality)) {
    throw InputError("{:?} is not a condition such as D=128, T<=512, dtype=f16,bf16 or H%16=0",
                     text);
  }
  Condition condition{Feature::parse(left[0])};
  if (left.size() == 2) {
    condition.test = sign == "!=" ? Test::not_multiple_of : Test::multiple_of;
    condition.values = {whole_number(left[1], text)};
    if (right != "0") condition.values.emplace_back(whole_number(right, text));
    if (condition.remainder() < 0 || condition.number() <= condition.remainder()) {
      throw InputError("{:?}: the divisor must be above the remainder, and that 0 or more", text);
    }
  } else if (is_equality) {
    condition.test = sign == "!=" ? Test::none_of : Test::one_of;
    condition.values = transformed(split_options(right), option);
  } else {
    condition.test = sign[0] == '>' ? Test::at_least : Test::at_most;
    condition.values = {whole_number(right, text) + (sign == ">" ? 1 : sign == "<" ? -1 : 0)};
  }
  return condition;
}

std::string Condition::text() const {
  switch (test) {
    case Test::one_of: return fmt::format("{}={}", feature, options_text(values, ","));
    case Test::none_of: return fmt::format("{}!={}", feature, options_text(values, ","));
    case Test::at_least: return fmt::format("{}>={}", feature, number());
    case Test::at_most: return fmt::format("{}<={}", feature, number());
    case Test::multiple_of: return fmt::format("{}%{}={}", feature, number(), remainder());
    default: return fmt::format("{}%{}!={}", feature, number(), remainder());
  }
}

std::string Condition::describe() const {
  const std::string options = options_text(values, " or ");
  using Kind = Feature::Kind;
  if (is_on_values()) return fmt::format("{} holds {} values", feature.name, options);
  if (feature.kind == Kind::difference && feature.operands.size() == 2) {
    const std::vector<std::string> sides = texts_of(feature.operands);
    if (options == "0" && test == Test::one_of) return join(sides, " == ");
    if (options == "0" && test == Test::none_of) return join(sides, " != ");
    if (options == "1" && test == Test::at_least) return join(sides, " > ");
  }
  if (feature.kind == Kind::form) {
    return fmt::format("{} has {} {} shape", feature.name, test == Test::one_of ? "a" : "no",
                       options);
  }
  if (feature.kind == Kind::offset && test == Test::at_least && number() == 1)
    return feature.name + " has a storage offset";
  if (feature.kind == Kind::layout && test == Test::none_of && options == "dense or offset")
    return feature.name + " is not contiguous";
  const std::string subject = feature.kind == Kind::layout ? feature.name : feature.text();
  if (options == kPowerOfTwo) {
    return subject + (test == Test::one_of ? " is" : " is not") + " a power of two";
  }
  switch (test) {
    case Test::one_of:
      return subject +
             (options == "tensor" ? " is a "
              : options == "int"  ? " is an "
                                  : " is ") +
             options;
    case Test::none_of: return subject + " is not " + options;
    case Test::at_least:
      return number() == 0 ? subject + " >= 0" : fmt::format("{} > {}", feature, number() - 1);
    case Test::at_most:
      return number() == -1 ? subject + " < 0" : fmt::format("{} <= {}", feature, number());
    case Test::multiple_of: return fmt::format("{} % {} == {}", feature, number(), remainder());
    default: return fmt::format("{} % {} != {}", feature, number(), remainder());
  }
}

bool Condition::holds(const Value& value) const {
  const std::optional<double> real = number_of(value);
  const auto* whole = std::get_if<int64_t>(&value);
  if (test == Test::one_of || test == Test::none_of) {
    const bool listed = std::ranges::any_of(values, [&](const Value& each) {
      const auto* word = std::get_if<std::string>(&each);
      if (whole != nullptr && word != nullptr && *word == kPowerOfTwo) {
        return std::has_single_bit(static_cast<uint64_t>(*whole));
      }
      return real ? format_value(each) == format_value(*real) || number_of(each) == real
                  : each == value;
    });
    return listed == (test == Test::one_of);
  }
  if (!real) return false;
  if (test == Test::at_least) return *real >= static_cast<double>(number());
  if (test == Test::at_most) return *real <= static_cast<double>(number());
  return whole != nullptr && (*whole % number() == remainder()) == (test == Test::multiple_of);
}

}  // namespace opsieve
