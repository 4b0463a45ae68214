#include "campaign/record/schema_json.h"

#include <algorithm>
#include <array>

#include "core/expression.h"
#include "core/util/lists.h"

namespace opsieve {
namespace {

// In the order of their enums.
constexpr std::array<std::string_view, 3> kRoles = {"data", "counts", "in_place"};
constexpr std::array<std::string_view, 7> kTypes = {"boolean", "integer",    "axis", "real",
                                                    "text",    "axis_order", "dtype"};

template <class Enum, class Names>
Enum read_enum(const Field& field, const Names& names) {
  const auto found = std::find(names.begin(), names.end(), field.text());
  if (found == names.end()) field.fail("must be one of " + join(names, ", "));
  return static_cast<Enum>(found - names.begin());
}

}  // namespace

Json schema_json(const Schema& schema) {
  Json tensors = Json::object();
  for (const TensorArgument& tensor : schema.tensors) {
    Json json = Json::object();
    json.set("dtype_name", tensor.dtype_name)
        .set("role", std::string(kRoles.at(static_cast<size_t>(tensor.role))))
        .set("optional", tensor.optional);
    tensors.set(tensor.name, std::move(json));
  }
  Json attributes = Json::object();
  for (const AttributeArgument& attribute : schema.attributes) {
    Json json = Json::object();
    json.set("type", std::string(kTypes.at(static_cast<size_t>(attribute.type))))
        .set("default", attribute.default_value);
    attributes.set(attribute.name, std::move(json));
  }
  Json broadcasts = Json::object();
  for (const auto& [tensor, dim] : schema.broadcasts) broadcasts.set(tensor, dim);
  Json json = Json::object();
  json.set("name", schema.name)
      .set("file", schema.file)
      .set("tensors", std::move(tensors))
      .set("attributes", std::move(attributes))
      .set("broadcasts", std::move(broadcasts));
  return json;
}

Schema read_schema(const Field& field) {
  Schema schema{.name = field.at("name").text()};
  if (!is_identifier(schema.name)) field.at("name").fail("is not a name");
  schema.file = field.at("file").text();
  for (const auto& [name, tensor] : field.at("tensors").members()) {
    if (!is_identifier(name)) tensor.fail("is not a name");
    schema.tensors.push_back({.name = name,
                              .dtype_name = tensor.at("dtype_name").text(),
                              .role = read_enum<TensorArgument::Role>(tensor.at("role"), kRoles),
                              .optional = tensor.at("optional").scalar() == Value(true)});
  }
  if (schema.tensors.empty()) field.at("tensors").fail("is empty");
  for (const auto& [name, given] : field.at("attributes").members()) {
    AttributeArgument attribute{name, read_enum<AttributeArgument::Type>(given.at("type"), kTypes)};
    const Value value = given.at("default").scalar();
    attribute.default_value = given.blame([&] { return coerce(attribute, value); });
    schema.attributes.push_back(std::move(attribute));
  }
  for (const auto& [tensor, dim] : field.at("broadcasts").members())
    schema.broadcasts.set(tensor, dim.text());
  return schema;
}

}  // namespace opsieve
