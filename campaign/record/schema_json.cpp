#include "campaign/record/schema_json.h"

#include <algorithm>
#include <array>

#include "core/expression.h"
#include "core/util/lists.h"

namespace opsieve {
namespace {

// In the order of their enums.
constexpr std::array<std::string_view, 3> kRoles = {"data", "counts", "in_place"};
constexpr std::array<std::string_view, 8> kTypes = {"boolean", "integer",    "axis",  "real",
                                                    "text",    "axis_order", "dtype", "integers"};

// The format of an enum that is stored as its name.
template <class Enum, class Names>
auto enum_format(const Names& names) {
  return [&names](JsonArchive& io, Enum& value) {
    io.as_text(value, names.at(static_cast<size_t>(value)), [&](const std::string& text) {
      if (!contains(names, text)) throw InputError("must be one of {}", join(names, ", "));
      return static_cast<Enum>(std::ranges::find(names, text) - names.begin());
    });
  };
}

void tensor_fields(JsonArchive& io, TensorArgument& tensor) {
  io.required("dtype_name", tensor.dtype_name);
  io.required("role", tensor.role, enum_format<TensorArgument::Role>(kRoles));
  io.required("optional", tensor.optional);
}

void attribute_fields(JsonArchive& io, AttributeArgument& attribute) {
  io.required("type", attribute.type, enum_format<AttributeArgument::Type>(kTypes));
  io.required("default", attribute.default_value, [&](JsonArchive& field, Value& value) {
    if (!field.is_reading()) return field.write(Json(value));
    value = field.source().value();
    value = field.source().blame([&] { return coerce(attribute, value); });
  });
}

// A list of arguments is stored as an object, by their names.
template <class T, class Format>
void arguments_field(JsonArchive& io, std::string_view key, std::vector<T>& list, Format format) {
  Named<T> by_name;
  for (const T& argument : std::exchange(list, {})) by_name.set(argument.name, argument);
  io.required(key, by_name, format);
  for (const auto& [name, argument] : by_name) {
    io.check(is_identifier(name), key, fmt::format("{:?} is not a name", name));
    list.emplace_back(argument).name = name;
  }
}

}  // namespace

void schema_fields(JsonArchive& io, Schema& schema) {
  io.required("name", schema.name);
  io.check(is_identifier(schema.name), "name", "is not a name");
  io.required("file", schema.file);
  arguments_field(io, "tensors", schema.tensors, tensor_fields);
  io.check(!schema.tensors.empty(), "tensors", "is empty");
  arguments_field(io, "attributes", schema.attributes, attribute_fields);
  io.required("broadcasts", schema.broadcasts);
}

}  // namespace opsieve
