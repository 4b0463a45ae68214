#include "properties/features.h"

#include <algorithm>

#include "core/lists.h"

namespace opsieve {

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

Named<Value> features_of(const Case& c, const Schema& schema) {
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
  for (const auto& [name, size] : c.dims) {
    features.set(name, size);
    const std::string stem = stem_of(name);
    if (c.dims.contains(stem)) continue;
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
    features.set("max(" + argument.name + ")", static_cast<int64_t>(round_to(DType::int64, *most)));
  }
  if (const TensorSpec* first = c.tensors.find(schema.tensors.front().name)) {
    features.set("rank", std::ssize(first->shape));
  }
  return features;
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
  const Value* value = features.find(condition.feature);
  if (value != nullptr) return condition.holds(*value);
  return condition.feature.ends_with(".layout") && condition.holds("dense");
}

}  // namespace opsieve
