#include "importing/binding.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "core/util/lists.h"
#include "core/util/words.h"

namespace opsieve::importing {
namespace {

using Role = TensorArgument::Role;
using Type = AttributeArgument::Type;

// aclnn's names say how an argument is passed, as queryRef and gammaOptional do.
bool is_called(const Parameter& parameter, std::string_view word) {
  const std::string wanted = squeezed(word);
  const auto matches = [&](const std::string& name) {
    const std::string own = squeezed(name);
    return wanted == own || wanted == own + "optional" || wanted == own + "ref";
  };
  return matches(parameter.name) || std::ranges::any_of(parameter.aliases, matches);
}

// The text that a code stands for. Any other value stays as it is.
Value decoded(const Parameter& parameter, const Value& value) {
  if (parameter.codes.empty() || !std::holds_alternative<int64_t>(value)) return value;
  for (const auto& [text, code] : parameter.codes) {
    if (value == Value(code)) return text;
  }
  throw InputError("{}: {} is not the code of {}", parameter.name, format_value(value),
                   join(parameter.codes.names(), " or "));
}

// A list of whole numbers is a value too.
Value value_of(const StatedArgument& argument) {
  const auto is_whole = [](double each) {
    return std::abs(each) < 0x1p53 && each == std::floor(each);
  };
  if (!argument.list || !std::ranges::all_of(*argument.list, is_whole)) return argument.value;
  return std::vector<int64_t>(argument.list->begin(), argument.list->end());
}

// Spreadsheets and scripts write 1 for true, 2.0 for 2, and words in any letter case.
Value as_type_of(const AttributeArgument& attribute, Value value, Interface interface) {
  if (const auto* text = std::get_if<std::string>(&value)) {
    for (const Value& option : attribute.options) {
      if (lower_case(format_value(option)) == lower_case(*text)) return option;
    }
    if (!is_one_of(attribute.type, {Type::text, Type::axis_order}))
      value = parse_value(lower_case(*text));
  }
  if (attribute.type == Type::dtype) {
    const std::optional<DType> dtype = stated_dtype(value, interface);
    if (!dtype) throw InputError("{} names no dtype that is known here", format_value(value));
    return std::string(name_of(*dtype));
  }
  const double number = number_of(value).value_or(NAN);
  if (attribute.type == Type::boolean && (number == 0 || number == 1)) return number == 1;
  if (is_one_of(attribute.type, {Type::integer, Type::axis}) && std::abs(number) < 0x1p53 &&
      number == std::floor(number)) {
    return static_cast<int64_t>(number);
  }
  return coerce(attribute, value);
}

bool is_same(const Value& given, const Value& usual, Interface interface) {
  const auto* word = std::get_if<std::string>(&usual);
  if (word != nullptr && parse_dtype(*word))
    return stated_dtype(given, interface) == parse_dtype(*word);
  if (const auto* truth = std::get_if<bool>(&usual); truth != nullptr && number_of(given))
    return number_of(given) == (*truth ? 1.0 : 0.0);
  return lower_case(format_value(given)) == format_value(usual);
}

class Binder {
 public:
  Binder(const Convention& convention, const Subject& subject)
      : convention_(convention),
        function_(convention.function),
        schema_(subject.schema()),
        call_{{}, &subject} {
    std::ranges::remove_copy_if(function_.parameters, std::back_inserter(parameters_),
                                &Parameter::is_output);
  }

  BoundCall run(const Entry& entry) && {
    call_.is_recorded = entry.is_dumped();
    for (std::span rest = entry.arguments; !rest.empty(); rest = rest.subspan(1)) {
      const StatedArgument& argument = rest.front();
      argument.keyword.empty() ? by_position(argument, rest.subspan(1))
                               : by_name(argument.keyword, argument);
    }
    if (!entry.outputs.empty()) next_output_ = 0;
    for (const StatedArgument& output : entry.outputs) add_output(output);
    add_defaults();
    if (function_.after_import != nullptr) function_.after_import(call_);
    for (auto& [name, value] : call_.attributes) {
      try {
        value = as_type_of(*schema_.attribute(name), value, function_.interface);
      } catch (const InputError& error) {
        throw InputError("{}: {}", name, error.what());
      }
    }
    for (const TensorArgument& argument : schema_.tensors) {
      if (!argument.optional && !call_.inputs.contains(argument.name) &&
          !call_.attributes.contains(argument.name)) {
        throw InputError("{} is missing", argument.name);
      }
    }
    return std::move(call_);
  }

 private:
  bool suits(const Parameter& parameter, const StatedArgument& argument) const {
    const std::string& name = parameter.name;
    const TensorArgument* tensor = schema_.tensor(name);
    if (argument.is_tensor) {
      const bool is_result = argument.tensor && argument.tensor->is_output;
      if (tensor != nullptr) return !is_result || tensor->role == Role::in_place;
      return !is_result && parameter.is_tensor;
    }
    return tensor == nullptr || tensor->role == Role::counts || argument.is_absent() ||
           schema_.attribute(name) != nullptr;
  }

  // Tables list the tensors alone, and files leave out optional ones, so parameters may be skipped.
  void by_position(const StatedArgument& argument, std::span<const StatedArgument> later) {
    const auto end = parameters_.end();
    const auto from = parameters_.begin() + next_parameter_;
    auto found = std::find_if(from, end, [&](const Parameter& each) {
      return is_called(each, argument.label) && suits(each, argument);
    });
    if (found == end)
      found = std::find_if(from, end, [&](const Parameter& each) { return suits(each, argument); });
    // An attribute that the function lacks must not take the place of one that follows it.
    const auto claims = [&](const StatedArgument& other) { return is_called(*found, other.label); };
    if (!argument.is_tensor && !argument.label.empty() &&
        (found == end || (!claims(argument) && std::ranges::any_of(later, claims)))) {
      return by_name(argument.label, argument);
    }
    if (found != end) {
      next_parameter_ = found + 1 - parameters_.begin();
      return set(*found, argument);
    }
    // A C function's outputs follow its inputs.
    const bool is_result = function_.interface == Interface::cann ||
                           (argument.tensor && argument.tensor->is_output) || argument.is_absent();
    if (!argument.is_tensor || !is_result)
      throw InputError("has more arguments than {} takes, which are {}", schema_.name,
                       join(names(), ", "));
    add_output(argument);
  }

  void by_name(const std::string& name, const StatedArgument& argument) {
    for (const Parameter& parameter : parameters_) {
      if (is_called(parameter, name)) return set(parameter, argument);
    }
    // A table may give what the operator has and the function lacks, as rms_norm_grad's epsilon.
    for (const AttributeArgument& attribute : schema_.attributes) {
      if (is_called({attribute.name}, name)) return set({attribute.name}, argument);
    }
    // A table's other attributes are for the tool that runs it, as ATK's kernelType is. But Python
    // passes every keyword to the function, and a misspelt name would lose a value that matters.
    const bool is_passed = function_.interface == Interface::torch && !argument.keyword.empty();
    const std::string hint = did_you_mean(name, names());
    if (argument.is_tensor || is_passed || !hint.empty()) {
      throw InputError("{:?} is not an argument of {}{}, which takes {}", name, schema_.name, hint,
                       join(names(), ", "));
    }
    if (argument.is_absent()) return;
    call_.differences.push_back(fmt::format("{:?} is no argument, and is left out", name));
    add_once(call_.left_out, name);
  }

  void set(const Parameter& parameter, const StatedArgument& argument) {
    const std::string& name = parameter.name;
    const bool is_input = schema_.tensor(name) != nullptr;
    if (argument.is_absent()) return;
    const Value value = decoded(parameter, value_of(argument));
    if (parameter.is_ignored) {
      if (argument.tensor)
        call_.differences.push_back(name + " is computed, and not the one given");
    } else if (is_input && argument.tensor) {
      if (call_.inputs.contains(name)) throw InputError("{} is given twice", name);
      call_.inputs.set(name, *argument.tensor);
    } else if (is_input && (call_.inputs.contains(name) || argument.list ||
                            schema_.attribute(name) == nullptr)) {
      set_values(name, argument);
    } else if (schema_.attribute(name) == nullptr) {
      const Value given = value_of(argument);
      if (!is_same(given, parameter.default_value.value_or(Value()), function_.interface) ||
          is_none(given)) {
        throw InputError("{} takes no {} but {}", schema_.name, name,
                         format_value(parameter.default_value.value_or(Value())));
      }
    } else if (const bool is_list = schema_.attribute(name)->type == Type::integers;
               is_none(value) || is_list != std::holds_alternative<std::vector<int64_t>>(value)) {
      throw InputError("{}: must be {}", name,
                       is_list ? "a list of whole numbers" : "a single value");
    } else if (call_.attributes.contains(name) && call_.attributes.at(name) != value) {
      throw InputError("{} is given twice", name);
    } else {
      call_.attributes.set(name, value);
    }
  }

  void set_values(const std::string& name, const StatedArgument& argument) {
    const std::optional<double> number = number_of(argument.value);
    if (!argument.list && !number)
      throw InputError("{}: must be a tensor, not {:?}", name, format_value(argument.value));
    const std::vector<double> values = argument.list ? *argument.list : std::vector{*number};
    if (!call_.inputs.contains(name)) {
      const TensorArgument& tensor = *schema_.tensor(name);
      if (tensor.role != Role::counts) throw InputError("{}: has values, but no shape", name);
      call_.inputs.set(name, {std::string(name_of(tensor.dtypes.front())), {std::ssize(values)}});
    }
    call_.inputs.at(name).listed = values;
  }

  // The function may have more outputs than the operator. Those are dropped.
  void add_output(const StatedArgument& output) {
    if (next_output_ < schema_.outputs.size() && output.tensor)
      call_.outputs.set(schema_.outputs[next_output_].name, *output.tensor);
    ++next_output_;
  }

  void add_defaults() {
    for (const Parameter& parameter : parameters_) {
      const AttributeArgument* attribute = schema_.attribute(parameter.name);
      if (attribute == nullptr || call_.attributes.contains(attribute->name)) continue;
      if (parameter.default_value) {
        call_.attributes.set(attribute->name, *parameter.default_value);
      } else if (convention_.is_from_operator_file && attribute->options.size() != 1 &&
                 !is_none(attribute->default_value)) {
        call_.differences.push_back(fmt::format("{} is not given, and is taken to be {}",
                                                attribute->name,
                                                format_value(attribute->default_value)));
      }
    }
  }

  std::vector<std::string> names() const {
    std::vector<std::string> all(parameters_.size());
    std::ranges::transform(parameters_, all.begin(), &Parameter::name);
    return all;
  }

  const Convention& convention_;
  const Function& function_;
  const Schema& schema_;
  // The function's parameters, without its outputs.
  std::vector<Parameter> parameters_;
  BoundCall call_;
  ptrdiff_t next_parameter_ = 0;
  size_t next_output_ = 0;
};

}  // namespace

BoundCall bind(const Entry& entry, const Convention& convention, const Subject& subject) {
  if (!entry.problem.empty()) throw InputError("{}", entry.problem);
  return Binder(convention, subject).run(entry);
}

}  // namespace opsieve::importing
