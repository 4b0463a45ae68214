#include "properties/edit/vary_feature.h"

#include <algorithm>

#include "core/features.h"
#include "core/util/lists.h"
#include "properties/edit/edits.h"
#include "properties/edit/refit_shapes.h"

namespace opsieve {
namespace {

std::vector<Value> other_values(const Case& c, const Schema& schema,
                                const AttributeArgument& attribute) {
  std::vector<Value> values = attribute.options;
  add_once(values, attribute.default_value);
  const auto* axis = std::get_if<int64_t>(c.attributes.find(attribute.name));
  if (attribute.type != AttributeArgument::Type::axis) return values;
  const auto rank = std::ssize(c.tensors.at(schema.tensors.front().name).shape);
  if (axis == nullptr) return {int64_t{0}, int64_t{-1}};
  values.emplace_back(*axis < 0 ? *axis + rank : *axis - rank);
  return values;
}

bool sizes_a_tensor(const Case& c, const Schema& schema, const std::string& counts) {
  const auto mentions_it = [&](const OutputArgument& output) {
    return std::ranges::any_of(output.shape.front().pattern,
                               [&](const Extent& each) { return each.size.mentions(counts); });
  };
  return shapes_mention(c, counts) || std::ranges::any_of(schema.outputs, mentions_it);
}

// Alone, and with the other optional inputs, one of which it may need.
std::vector<Case> with_it_given(const Case& c, const Schema& schema,
                                const TensorArgument& argument) {
  std::vector<Case> cases;
  std::optional<Case> more = with_optional(c, schema, argument);
  if (!more) return cases;
  cases.push_back(*more);
  for (const TensorArgument& other : schema.tensors) {
    if (!other.optional || cases.back().tensors.contains(other.name)) continue;
    more = with_optional(cases.back(), schema, other);
    if (more) cases.push_back(*more);
  }
  return cases;
}

// Dense; and for a view, with its offset alone.
std::vector<Case> with_other_layouts(const Case& c, const std::string& tensor) {
  std::vector<Case> cases;
  if (!c.tensors.contains(tensor)) return cases;
  Case dense = c;
  TensorSpec& spec = dense.tensors.at(tensor);
  // A broadcast repeats its values, which may be what matters.
  if (contains(spec.layout.step, 0) && is_within(c, kAlwaysAffordable))
    spec.values = Recipe::of(values_of(spec, shapes_of(c, INT64_MAX).at(tensor)));
  spec.layout = {};
  cases.push_back(dense);
  spec.layout.offset = 1;
  if (kind_of(c.tensors.at(tensor).layout) != "dense") cases.push_back(dense);
  return cases;
}

Recipe ordinary_values(const TensorSpec& spec, uint32_t seed) {
  if (!is_integer(spec.dtype)) return Recipe::normal(1, seed);
  if (spec.domain.within == std::pair(0.0, 1.0)) return Recipe::integers(0, 1, seed);
  // Indices wrap around their limit in f64, which would lose the low bits of a random int64.
  if (spec.domain.below && size_of(spec.dtype) == 8)
    return Recipe::integers(INT32_MIN, INT32_MAX, seed);
  return {.kind = Recipe::Kind::bits, .seed = seed};
}

}  // namespace

int64_t size_in(const Case& c, const Schema& schema, const Feature& feature) {
  if (const int64_t* dim = c.dims.find(feature.name); dim && feature.kind == Feature::Kind::name)
    return *dim;
  const Value value = value_of(features_of(c, schema), feature).value_or(Value());
  return std::holds_alternative<int64_t>(value) ? std::get<int64_t>(value) : 0;
}

bool is_within(const Case& c, int64_t elements) {
  const std::optional<Named<Shape>> shapes = shapes_if_valid(c);
  return shapes && input_elements(*shapes) <= elements;
}

std::vector<Feature> choice_features(const Case& c, const Schema& schema) {
  std::vector<Feature> features;
  for (const TensorArgument& argument : schema.tensors) {
    if (argument.optional) features.emplace_back(argument.name);
    if (!c.tensors.contains(argument.name)) continue;
    add_once(features, argument.dtype_name);
    features.emplace_back(argument.name, Feature::Kind::layout);
    if (schema.broadcasts.contains(argument.name))
      features.emplace_back(argument.name, Feature::Kind::form);
  }
  for (const AttributeArgument& attribute : schema.attributes)
    features.emplace_back(attribute.name);
  return features;
}

std::vector<Feature> size_features(const Case& c, const Schema& schema) {
  std::vector<Feature> features;
  for (const auto& [name, size] : c.dims) {
    add_once(features, c.dims.contains(stem_of(name)) ? name : stem_of(name));
  }
  for (const TensorArgument& argument : schema.tensors) {
    if (argument.role == TensorArgument::Role::counts && !counts_of(c, argument.name).empty()) {
      // Counts that size no tensor share out the rows of one, and their total says how many.
      const bool is_share =
          !sizes_a_tensor(c, schema, argument.name) && !schema.are_lengths(argument.name);
      features.push_back(Feature::count(is_share ? Statistic::sum : Statistic::max, argument.name));
    }
  }
  return features;
}

std::vector<Case> other_choices(const Case& c, const Schema& schema, const Feature& feature) {
  std::vector<Case> cases;
  const TensorArgument* tensor = schema.tensor(feature.name);
  const AttributeArgument* attribute = schema.attribute(feature.name);
  if (feature.kind == Feature::Kind::layout) {
    cases = with_other_layouts(c, feature.name);
  } else if (feature.kind == Feature::Kind::form) {
    if (c.tensors.contains(feature.name))
      cases.push_back(with_broadcast_toggled(c, schema, feature.name));
  } else if (tensor != nullptr && attribute != nullptr) {
    if (std::optional<Case> other = with_other_form(c, feature.name))
      cases.push_back(std::move(*other));
  } else if (tensor != nullptr && tensor->optional) {
    if (!c.tensors.contains(feature.name)) return with_it_given(c, schema, *tensor);
    cases.emplace_back(c).tensors.erase(feature.name);
  } else if (attribute != nullptr) {
    for (const Value& value : other_values(c, schema, *attribute))
      cases.push_back(with_shapes_refitted(c, with_attribute(c, *attribute, value), schema));
  } else {
    const auto group = std::ranges::find(schema.tensors, feature.name, &TensorArgument::dtype_name);
    if (group == schema.tensors.end()) return cases;
    for (const DType dtype : group->dtypes)
      cases.push_back(with_shapes_refitted(c, with_dtype(c, schema, feature.name, dtype), schema));
  }
  const auto value_in = [&](const Case& each) {
    const Features features = choices_of(each, schema);
    const Value* value = features.find(feature);
    return value != nullptr ? format_value(*value) : "";
  };
  const std::string now = value_in(c);
  std::erase_if(cases, [&](const Case& other) { return value_in(other) == now; });
  return cases;
}

std::vector<std::string> data_tensors(const Case& c, const Schema& schema) {
  std::vector<std::string> names = c.tensors.names();
  std::erase_if(names, [&](const std::string& name) {
    return schema.tensor(name)->role == TensorArgument::Role::counts;
  });
  return names;
}

Case with_ordinary_values(Case c, const std::vector<std::string>& tensors, uint32_t seed) {
  for (const std::string& name : tensors) {
    TensorSpec* spec = c.tensors.find(name);
    if (spec == nullptr) continue;
    // Each tensor gets values of its own.
    seed += 1000;
    spec->values = ordinary_values(*spec, seed);
  }
  return c;
}

}  // namespace opsieve
