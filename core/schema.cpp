#include "core/schema.h"

#include <cmath>

#include "core/util/error.h"

namespace opsieve {
namespace {

template <class Argument>
const Argument* find_argument(const std::vector<Argument>& arguments, std::string_view name) {
  for (const Argument& argument : arguments) {
    if (argument.name == name) return &argument;
  }
  return nullptr;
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

Value coerce(const AttributeArgument& attribute, const Value& value) {
  using Type = AttributeArgument::Type;
  if (is_none(value) && is_none(attribute.default_value)) return value;
  switch (attribute.type) {
    case Type::boolean: return require<bool>(value, "true or false");
    case Type::axis_order:
    case Type::text: return require<std::string>(value, "text");
    case Type::real: return coerce_real(value);
    case Type::dtype: return coerce_dtype(value);
    default: return require<int64_t>(value, "a whole number");
  }
}

}  // namespace opsieve
