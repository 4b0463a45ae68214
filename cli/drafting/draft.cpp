#include "cli/drafting/draft.h"

#include <algorithm>
#include <cctype>

#include "core/util/error.h"
#include "core/util/lists.h"
#include "core/util/words.h"

namespace opsieve::drafting {
namespace {

using Use = Argument::Use;

constexpr size_t kLongestName = 56;
constexpr size_t kWidthOfALine = 100;

// Python's keywords, the words of conditions, and the names that the file itself uses.
constexpr std::string_view kTakenNames =
    "and as assert async await break class continue def del elif else except finally for from "
    "global if import in is lambda nonlocal not or pass raise return try while with yield "
    "dtype rank itemsize self torch";

bool holds_tensors(const std::string& c_type) { return c_type.starts_with("aclTensor"); }

// Only ASCII letters and digits are kept, so nothing in a name can end a string or a comment.
std::string snake_case(std::string_view name) {
  const auto is = [&](size_t i, int (*test)(int)) {
    return i < name.size() && test(static_cast<unsigned char>(name[i])) != 0;
  };
  std::string snake;
  for (size_t i = 0; i < name.size() && snake.size() < kLongestName; ++i) {
    if (!is(i, isalnum)) continue;
    const bool starts_word = is(i, isupper) && (!is(i - 1, isupper) || is(i + 1, islower));
    if (!snake.empty() && (starts_word || !is(i - 1, isalnum))) snake += '_';
    snake += name[i];
  }
  return operators::is_word(snake) ? lower_case(snake) : "argument" + lower_case(snake);
}

std::string without_ending(std::string name, std::string_view ending) {
  if (name.ends_with(ending)) name.resize(name.size() - ending.size());
  return name;
}

std::string in_quotes(const std::string& name) { return '"' + name + '"'; }

// On one line if it fits.
std::string with_items(std::string_view start, const std::vector<std::string>& items,
                       std::string_view end) {
  std::string line = fmt::format("{}({}){}\n", start, join(items, ", "), end);
  if (line.size() <= kWidthOfALine) return line;
  return fmt::format("{}(\n    {},\n){}\n", start, join(items, ",\n    "), end);
}

class Draft {
 public:
  explicit Draft(const std::string& function) : function_(function), passed_{in_quotes(function)} {}

  void add(const Argument& argument) {
    const std::string& type = argument.c_type;
    const std::string name = new_name(argument.name);
    if (type == "aclTensor*") {
      passed_.push_back(tensor(name, argument));
    } else if (argument.is_read_on_host) {
      passed_.push_back(fmt::format("opsieve.aclnn.elements({})", tensor(name, argument)));
    } else if (type.ends_with("List*") || type.ends_with("Array*")) {
      std::vector<std::string> members;
      for (const char* ending : {"_0", "_1"}) {
        const std::string member = new_name(name + ending);
        members.push_back(holds_tensors(type) ? tensor(member, argument)
                                              : attribute(member, argument));
      }
      const std::string list = "[" + join(members, ", ") + "]";
      passed_.push_back(type == "aclScalarList*" ? fmt::format("opsieve.aclnn.scalar({})", list)
                                                 : list);
    } else if (is_one_of(type, {"int64_t", "double", "bool", "char*"})) {
      passed_.push_back(attribute(name, argument));
    } else {
      passed_.push_back(
          fmt::format("opsieve.aclnn.typed(\"{}\", {})", type, attribute(name, argument)));
    }
  }

  std::string text() const {
    return fmt::format(R"("""{0}.

Replace each ... below. A shape is text such as "[T..., D]". An attribute takes the values to try.
Check which tensors are outputs or optional, and give each list or array the members that it needs.
"""

import torch

import opsieve

op = opsieve.Operator("{1}")
{2}{3}{4}

@op.golden
{5}    ...
)",
                       function_, operator_name_for(function_), inputs_, outputs_,
                       with_items("op.aclnn", passed_, ""), with_items("def golden", taken_, ":"));
  }

 private:
  std::string new_name(const std::string& spelled) {
    const std::string whole = without_ending(snake_case(spelled), "_optional");
    std::string name = without_ending(without_ending(whole, "_ref"), "_out");
    if (contains(names_, name)) name = whole;
    if (contains(split(kTakenNames, ' '), name)) name += '_';
    if (contains(names_, name)) name += fmt::format("_{}", names_.size());
    return names_.emplace_back(name);
  }

  std::string tensor(const std::string& name, const Argument& argument) {
    std::string dtypes = join(transformed(argument.dtypes, in_quotes), ", ");
    if (argument.dtypes.size() > 1) dtypes = "(" + dtypes + ")";
    if (argument.use == Use::written) {
      // An output has one dtype, or follows an input.
      outputs_ += fmt::format("op.output(\"{}\", ..., {})  # or like=\"an input\"{}\n", name,
                              argument.dtypes.size() == 1 ? dtypes : "...",
                              argument.is_optional ? "; with when=, it may be null" : "");
      return in_quotes(name);
    }
    // The first input cannot be optional.
    const bool is_optional = argument.is_optional && has_input_;
    has_input_ = true;
    inputs_ += fmt::format("op.input(\"{}\", ..., {}{})\n", name, dtypes.empty() ? "..." : dtypes,
                           is_optional ? ", optional=True" : "");
    if (argument.use == Use::in_place)
      outputs_ += fmt::format("op.output(\"{}\", in_place=True)\n", name);
    taken_.push_back(name);
    return in_quotes(name);
  }

  std::string attribute(const std::string& name, const Argument& argument) {
    const std::string& type = argument.c_type;
    const std::string values = type == "bool" || type == "aclBoolArray*" ? "False, True"
                               : argument.default_value.empty()          ? "..."
                                                                         : argument.default_value;
    inputs_ += fmt::format("op.attribute(\"{}\", {})  # {}\n", name, values, type);
    taken_.push_back(name);
    return in_quotes(name);
  }

  std::string function_;
  std::vector<std::string> names_;
  // The lines that declare them. The attributes are among the inputs.
  std::string inputs_;
  std::string outputs_;
  bool has_input_ = false;
  // By op.aclnn, and by the golden.
  std::vector<std::string> passed_;
  std::vector<std::string> taken_;
};

bool can_be_passed(const std::string& c_type) {
  return contains(split("aclTensor* aclTensorList* aclScalar* aclScalarList* aclIntArray* "
                        "aclFloatArray* aclBoolArray* aclDataType char* bool float double int8_t "
                        "int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t",
                        ' '),
                  c_type);
}

}  // namespace

std::vector<Argument> arguments_of(const operators::Prototype& prototype,
                                   const std::string& function) {
  const std::vector<operators::CParameter>& all = prototype.parameters;
  size_t first_of_last_tensors = all.size();
  while (first_of_last_tensors > 0 && holds_tensors(all[first_of_last_tensors - 1].type))
    --first_of_last_tensors;
  std::vector<Argument> arguments;
  bool has_output = false;
  for (size_t i = 0; i < all.size(); ++i) {
    const std::string whole = "_" + snake_case(all[i].name);
    const std::string name = without_ending(whole, "_optional");
    Argument& argument = arguments.emplace_back(
        Argument{.name = all[i].name, .c_type = all[i].type, .is_optional = name != whole});
    if (!holds_tensors(argument.c_type)) continue;
    // The outputs come last, and generated headers make them const too.
    const bool is_among_last = i > 0 && i >= first_of_last_tensors;
    const bool follows_output = i > 0 && arguments[i - 1].use == Use::written;
    const bool is_named_output =
        (name.ends_with("_out") || name == "_output") && name != "_grad_out";
    const bool is_last_chance = i + 1 == all.size() && !has_output;
    if (name.ends_with("_ref") || (i == 0 && function.starts_with("aclnnInplace"))) {
      argument.use = Use::in_place;
    } else if (is_among_last
                   ? !all[i].is_const || is_named_output || follows_output || is_last_chance
                   : !all[i].is_const && is_named_output) {
      argument.use = Use::written;
    }
    has_output |= argument.use != Use::read;
  }
  return arguments;
}

std::string operator_name_for(const std::string& function) {
  return snake_case(std::string_view(function).substr(std::string_view("aclnn").size()));
}

std::string operator_file(const std::string& function, const std::vector<Argument>& arguments) {
  Draft draft(function);
  for (const Argument& argument : arguments) {
    if (!can_be_passed(argument.c_type)) {
      throw InputError("{}: {} is {:?}, which opsieve cannot pass", function, argument.name,
                       argument.c_type);
    }
    draft.add(argument);
  }
  return draft.text();
}

}  // namespace opsieve::drafting
