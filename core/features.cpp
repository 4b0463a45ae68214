#include "core/features.h"

#include <algorithm>
#include <numeric>

#include "core/util/lists.h"

namespace opsieve {

namespace {

using Kind = Feature::Kind;

// Along a dimension of 1, a full shape and a broadcast one are the same.
constexpr std::string_view kEitherForm = "either";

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

int64_t statistic_of(Statistic statistic, const std::vector<double>& counts) {
  const auto [least, most] = std::minmax_element(counts.begin(), counts.end());
  const double sum = std::accumulate(counts.begin(), counts.end(), 0.0);
  const double value = statistic == Statistic::sum   ? sum
                       : statistic == Statistic::max ? *most
                                                     : *least;
  return static_cast<int64_t>(round_to(DType::int64, value));
}

Features choices_of(const Case& c, const Schema& schema) {
  Features features;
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
      features.set({argument.name, Kind::layout}, std::string(kind_of(spec->layout)));
  }
  for (const auto& [name, dim] : schema.broadcasts) {
    const TensorSpec* spec = c.tensors.find(name);
    if (spec == nullptr) continue;
    const bool is_full = !c.dims.contains(dim) || contains(spec->shape, Expression::symbol(dim));
    features.set({name, Kind::form}, is_full ? "full" : "broadcast");
  }
  return features;
}

Features features_of(const Case& c, const Schema& schema) { return features_of(c, schema, c.dims); }

Features features_of(const Case& c, const Schema& schema, const Named<int64_t>& dims) {
  Features features = choices_of(c, schema);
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
    for (const Statistic each : {Statistic::min, Statistic::sum, Statistic::max})
      features.set(Feature::count(each, argument.name), statistic_of(each, counts));
  }
  if (const TensorSpec* first = c.tensors.find(schema.tensors.front().name)) {
    features.set("rank", std::ssize(first->shape));
    features.set(kItemSize, size_of(first->dtype));
  }
  for (const auto& [name, dim] : schema.broadcasts) {
    const int64_t* size = dims.find(dim);
    if (c.tensors.contains(name) && size != nullptr && *size == 1)
      features.set({name, Kind::form}, std::string(kEitherForm));
  }
  // An operator file may have its own use for the name.
  if (const auto shapes = shapes_if_valid(c); shapes && !features.contains(kElements))
    features.set(kElements, most_elements_of(*shapes));
  for (const auto& [name, spec] : c.tensors) features.set({name, Kind::offset}, spec.layout.offset);
  for (const auto& [name, stand_in] : schema.implied_dims) {
    if (features.contains(name)) continue;
    const std::optional<Value> value = stand_in.evaluate(
        [&](const Expression& symbol) { return value_of(features, symbol.name()); });
    if (value) features.set(name, *value);
  }
  return features;
}

std::optional<Value> value_of(const Features& features, const Feature& feature) {
  if (const Value* plain = features.find(feature)) return *plain;
  std::optional<double> result;
  for (const Feature& part : feature.operands) {
    const std::optional<double> number = number_of(value_of(features, part).value_or(Value()));
    if (!number && feature.kind == Kind::product) continue;
    if (!number) return std::nullopt;
    result = !result ? *number
             : feature.kind == Kind::product
                 ? *result * *number
                 : *result + (feature.kind == Kind::total ? *number : -*number);
  }
  if (!result) return std::nullopt;
  return static_cast<int64_t>(round_to(DType::int64, *result));
}

bool is_layout_kind(const Value& value) { return contains(kLayoutKinds, format_value(value)); }

bool is_about_memory(const Condition& condition) {
  return condition.feature == "layout" && std::ranges::all_of(condition.values, is_layout_kind);
}

bool satisfies(const Features& features, const Condition& condition) {
  if (is_about_memory(condition)) {
    return std::ranges::all_of(features, [&](const auto& feature) {
      return feature.first.kind != Kind::layout || condition.holds(feature.second);
    });
  }
  if (const std::optional<Value> value = value_of(features, condition.feature)) {
    return *value == Value(std::string(kEitherForm)) || condition.holds(*value);
  }
  if (condition.feature.kind == Kind::offset) return condition.holds(int64_t{0});
  return condition.feature.kind == Kind::layout && condition.holds("dense");
}

}  // namespace opsieve
