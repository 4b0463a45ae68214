#include "core/features.h"

#include <algorithm>
#include <numeric>

#include "core/util/error.h"
#include "core/util/lists.h"

namespace opsieve {

namespace {

// Along a dimension of 1, a full shape and a broadcast one are the same.
constexpr std::string_view kEitherForm = "either";

// Of a feature that is made of others. Without one, any that splits nothing.
char sign_in(std::string_view feature) {
  const size_t at = feature.find_first_of("*+-");
  return at != std::string_view::npos ? feature[at] : '+';
}

// Empty if the case's shapes cannot be worked out.
std::optional<int64_t> most_elements(const Case& c) {
  try {
    int64_t most = 0;
    for (const auto& [name, shape] : shapes_of(c, INT64_MAX))
      most = std::max(most, element_count(shape));
    return most;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace

std::string stem_of(std::string_view dim) {
  return std::string(dim.substr(0, dim.find_last_not_of("0123456789") + 1));
}

std::vector<double> counts_of(const Case& c, const std::string& name) {
  if (const TensorSpec* spec = c.tensors.find(name)) {
    return values_of(*spec, shapes_of(c, INT64_MAX).at(name)).values();
  }
  const auto* one = std::get_if<int64_t>(c.attributes.find(name));
  return one != nullptr ? std::vector{static_cast<double>(*one)} : std::vector<double>();
}

Named<Value> choices_of(const Case& c, const Schema& schema) {
  Named<Value> features;
  for (const TensorArgument& argument : schema.tensors) {
    const TensorSpec* spec = c.tensors.find(argument.name);
    if (spec != nullptr && !features.contains(argument.dtype_name)) {
      features.set(argument.dtype_name, std::string(name_of(spec->dtype)));
    }
  }
  for (const AttributeArgument& attribute : schema.attributes) {
    const Value* given = c.attributes.find(attribute.name);
    features.set(attribute.name, given != nullptr ? *given : attribute.default_value);
  }
  for (const TensorArgument& argument : schema.tensors) {
    const TensorSpec* spec = c.tensors.find(argument.name);
    if (argument.optional) features.set(argument.name, spec != nullptr ? Value("given") : Value());
    if (schema.attribute(argument.name) != nullptr) {
      features.set(argument.name, spec != nullptr ? "tensor" : "int");
    }
    if (spec != nullptr)
      features.set(argument.name + ".layout", std::string(kind_of(spec->layout)));
  }
  for (const auto& [name, dim] : schema.broadcasts) {
    const TensorSpec* spec = c.tensors.find(name);
    if (spec == nullptr) continue;
    const bool is_full = !c.dims.contains(dim) || contains(spec->shape, Expression::symbol(dim));
    features.set(name + ".form", is_full ? "full" : "broadcast");
  }
  return features;
}

Named<Value> features_of(const Case& c, const Schema& schema) {
  return features_of(c, schema, c.dims);
}

Named<Value> features_of(const Case& c, const Schema& schema, const Named<int64_t>& dims) {
  Named<Value> features = choices_of(c, schema);
  for (const auto& [name, size] : dims) {
    features.set(name, size);
    const std::string stem = stem_of(name);
    if (dims.contains(stem)) continue;
    const auto* so_far = std::get_if<int64_t>(features.find(stem));
    int64_t product = size;
    if (so_far != nullptr && __builtin_mul_overflow(*so_far, size, &product)) product = INT64_MAX;
    features.set(stem, product);
  }
  for (const TensorArgument& argument : schema.tensors) {
    if (argument.role != TensorArgument::Role::counts) continue;
    const std::vector<double> counts = counts_of(c, argument.name);
    if (counts.empty()) continue;
    const auto [least, most] = std::minmax_element(counts.begin(), counts.end());
    features.set("min(" + argument.name + ")",
                 static_cast<int64_t>(round_to(DType::int64, *least)));
    const double sum = std::accumulate(counts.begin(), counts.end(), 0.0);
    features.set("sum(" + argument.name + ")", static_cast<int64_t>(round_to(DType::int64, sum)));
    features.set("max(" + argument.name + ")", static_cast<int64_t>(round_to(DType::int64, *most)));
  }
  if (const TensorSpec* first = c.tensors.find(schema.tensors.front().name)) {
    features.set("rank", std::ssize(first->shape));
    features.set(kItemSize, size_of(first->dtype));
  }
  for (const auto& [name, dim] : schema.broadcasts) {
    const int64_t* size = dims.find(dim);
    if (c.tensors.contains(name) && size != nullptr && *size == 1)
      features.set(name + ".form", std::string(kEitherForm));
  }
  // An operator file may have its own use for the name.
  if (const auto most = most_elements(c); most && !features.contains(kElements))
    features.set(kElements, *most);
  for (const auto& [name, spec] : c.tensors) features.set(name + ".offset", spec.layout.offset);
  for (const auto& [name, stand_in] : schema.implied_dims) {
    if (features.contains(name)) continue;
    if (const std::optional<Value> value = value_of(features, stand_in.text()))
      features.set(name, *value);
  }
  return features;
}

std::vector<std::string> parts_of(std::string_view feature) {
  return split(feature, sign_in(feature));
}

std::optional<Value> value_of(const Named<Value>& features, std::string_view feature) {
  if (const Value* plain = features.find(feature)) return *plain;
  const char sign = sign_in(feature);
  std::optional<double> result;
  for (const std::string& part : parts_of(feature)) {
    const Value* value = features.find(part);
    const std::optional<double> number = number_of(value != nullptr ? *value : parse_value(part));
    if (!number && sign == '*') continue;
    if (!number) return std::nullopt;
    result = !result       ? *number
             : sign == '*' ? *result * *number
                           : *result + (sign == '+' ? *number : -*number);
  }
  if (!result) return std::nullopt;
  return static_cast<int64_t>(round_to(DType::int64, *result));
}

bool is_about_memory(const Condition& condition) {
  return condition.feature == "layout" &&
         std::all_of(condition.values.begin(), condition.values.end(), [](const Value& value) {
           return contains(layout_kinds(), format_value(value));
         });
}

bool satisfies(const Named<Value>& features, const Condition& condition) {
  if (is_about_memory(condition)) {
    return std::all_of(features.begin(), features.end(), [&](const auto& feature) {
      return !feature.first.ends_with(".layout") || condition.holds(feature.second);
    });
  }
  if (const std::optional<Value> value = value_of(features, condition.feature)) {
    return *value == Value(std::string(kEitherForm)) || condition.holds(*value);
  }
  if (condition.feature.ends_with(".offset")) return condition.holds(int64_t{0});
  return condition.feature.ends_with(".layout") && condition.holds("dense");
}

}  // namespace opsieve
