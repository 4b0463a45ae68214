#include "core/schema.h"

#include <cmath>

#include "core/util/error.h"
#include "core/util/lists.h"

namespace opsieve {
namespace {

template <class Argument>
const Argument* find_argument(const std::vector<Argument>& arguments, std::string_view name) {
  const auto found = std::ranges::find(arguments, name, &Argument::name);
  return found != arguments.end() ? &*found : nullptr;
}

Value coerce_dtype(const Value& value) {
  if (const auto* code = std::get_if<int64_t>(&value); code != nullptr && *code < 0) return value;
  if (const auto* name = std::get_if<std::string>(&value)) {
    if (const auto dtype = parse_dtype(*name)) return std::string(name_of(*dtype));
  }
  throw InputError("{:?} is not a dtype; the dtypes are {}", format_value(value), dtype_names());
}

Value coerce_real(const Value& value) {
  if (const auto number = number_of(value)) return *number;
  // JSON has no way to write the non-finite numbers but as text.
  const auto number = number_of(parse_value(format_value(value)));
  if (number && !std::isfinite(*number)) return *number;
  throw InputError("must be a number, not {:?}", format_value(value));
}

template <class T>
Value require(const Value& value, std::string_view description) {
  if (std::holds_alternative<T>(value)) return value;
  throw InputError("must be {}, not {:?}", description, format_value(value));
}

}  // namespace

const TensorArgument* Schema::tensor(std::string_view wanted) const {
  return find_argument(tensors, wanted);
}

const AttributeArgument* Schema::attribute(std::string_view wanted) const {
  return find_argument(attributes, wanted);
}

size_t AttributeArgument::position_of(char letter, const std::string& order) const {
  return contains(same_axis, letter) ? order.find_first_of(same_axis) : order.find(letter);
}

Pattern Schema::usual_pattern(const TensorArgument& argument) const {
  Pattern pattern = argument.shape.empty() ? Pattern() : argument.shape.front().pattern;
  for (Extent& extent : pattern) {
    const Dimension* dimension = dimensions.find(extent.size.text());
    if (dimension != nullptr && !dimension->stands_for.empty())
      extent.size = dimension->stands_for.front();
  }
  return pattern;
}

bool Schema::have_one_pattern(std::string_view first, std::string_view second) const {
  return usual_pattern(*tensor(first)) == usual_pattern(*tensor(second));
}

Pattern Schema::in_order(Pattern pattern, const Named<Value>& values) const {
  for (const AttributeArgument& each : attributes) {
    const Value* order = values.find(each.name);
    if (each.type != AttributeArgument::Type::axis_order || order == nullptr) continue;
    const std::string usual = format_value(each.default_value);
    if (pattern.size() != usual.size() || !contains(each.options, *order)) continue;
    Pattern ordered;
    // A letter that the usual order lacks names its own dimension.
    for (const char letter : format_value(*order)) {
      ordered.push_back(contains(usual, letter) ? pattern[usual.find(letter)]
                                                : Extent{Expression::symbol({letter})});
    }
    return ordered;
  }
  return pattern;
}

int64_t Schema::packing_of(DType dtype) const {
  const int64_t* values = packing.find(name_of(dtype));
  return values != nullptr ? *values : 1;
}

bool Schema::are_lengths(const std::string& counts) const {
  // Counts with a total share it out, whatever else is asked of them.
  if (const TensorArgument* argument = tensor(counts); argument == nullptr || argument->limit)
    return false;
  return std::ranges::any_of(constraints, [&](const Constraint& rule) {
    return contains(rule.lists, counts) ||
           contains(rule.test.symbols(), Expression::symbol(counts, Expression::Kind::max));
  });
}

Value coerce(const AttributeArgument& attribute, const Value& value) {
  using Type = AttributeArgument::Type;
  if (is_none(value) && is_none(attribute.default_value)) return value;
  switch (attribute.type) {
    case Type::boolean: return require<bool>(value, "true or false");
    case Type::axis_order:
    case Type::text: return require<std::string>(value, "text");
    case Type::real: return coerce_real(value);
    case Type::dtype: return coerce_dtype(value);
    case Type::integers: return require<Integers>(value, "a list of whole numbers");
    default: return require<int64_t>(value, "a whole number");
  }
}

}  // namespace opsieve
