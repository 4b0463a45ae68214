#include "campaign/variations.h"

#include <algorithm>
#include <cmath>

#include "campaign/edits.h"
#include "core/error.h"
#include "core/lists.h"
#include "properties/features.h"

namespace opsieve {
namespace {

using Test = Condition::Test;

std::string tensor_in(const std::string& feature) { return feature.substr(0, feature.find('.')); }

bool is_of_kind(double value, const std::string& kind) {
  const double size = std::abs(value);
  if (kind == "non-finite") return !std::isfinite(value);
  if (kind == "large") return size > 10;
  if (kind == "tiny") return size > 0 && size < 0x1p-10;
  if (kind == "zero") return value == 0;
  return kind == "negative" ? value < 0 : true;
}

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

// Alone, and with the other optional inputs, one of which it may need.
std::vector<Case> with_it_given(const Case& c, const Schema& schema,
                                const TensorArgument& argument) {
  std::vector<Case> cases;
  std::optional<Case> more = with_optional(c, schema, argument);
  if (!more) return cases;
  cases.push_back(*more);
  for (const TensorArgument& other : schema.tensors) {
    if (!other.optional || cases.back().tensors.contains(other.name)) continue;
    if ((more = with_optional(cases.back(), schema, other))) cases.push_back(*more);
  }
  return cases;
}

std::vector<int64_t> sizes_outside(const Condition& condition, int64_t now) {
  const int64_t n =
      condition.test == Test::one_of || condition.test == Test::none_of ? now : condition.number();
  std::vector<int64_t> sizes;
  if (condition.test == Test::not_multiple_of) sizes = {(now / n + 1) * n, now / n * n};
  // Further and further away, since a device may take only multiples of some number.
  for (int64_t step = 1; step <= 1024; step *= 2) {
    if (condition.test == Test::at_least) sizes.push_back((n - 1) / step * step);
    if (condition.test == Test::at_most) sizes.push_back((n / step + 1) * step);
    if (condition.test == Test::multiple_of) sizes.push_back(now + step);
  }
  std::erase_if(sizes, [&](int64_t size) { return size < 1 || condition.holds(size); });
  sizes.erase(std::unique(sizes.begin(), sizes.end()), sizes.end());
  return sizes;
}

Case without_values(Case c, const std::string& tensor, const std::string& kind) {
  const Shape shape = shapes_of(c).at(tensor);
  const Tensor stored = literal_of(c.tensors.at(tensor), shape).literal;
  std::vector<double> values = stored.values();
  const std::vector<double> ordinary =
      fill({Recipe::Kind::uniform, 1, 3, 1}, stored.dtype, stored.shape).values();
  for (size_t i = 0; i < values.size(); ++i) {
    if (is_of_kind(values[i], kind)) values[i] = ordinary[i];
  }
  c.tensors.at(tensor).values = Recipe::of(Tensor::of(stored.dtype, stored.shape, values));
  return c;
}

}  // namespace

std::vector<std::string> choice_features(const Case& c, const Schema& schema) {
  std::vector<std::string> features;
  for (const TensorArgument& argument : schema.tensors) {
    if (argument.optional) features.push_back(argument.name);
    if (!c.tensors.contains(argument.name)) continue;
    add_once(features, argument.dtype_name);
    features.push_back(argument.name + ".layout");
  }
  for (const AttributeArgument& attribute : schema.attributes) features.push_back(attribute.name);
  return features;
}

std::vector<std::string> size_features(const Case& c, const Schema& schema) {
  std::vector<std::string> features;
  for (const auto& [name, size] : c.dims) {
    add_once(features, c.dims.contains(stem_of(name)) ? name : stem_of(name));
  }
  for (const TensorArgument& argument : schema.tensors) {
    if (argument.role == TensorArgument::Role::counts && !counts_of(c, argument.name).empty()) {
      features.push_back("max(" + argument.name + ")");
    }
  }
  return features;
}

std::vector<Case> other_choices(const Case& c, const Schema& schema, const std::string& feature) {
  std::vector<Case> cases;
  const TensorArgument* tensor = schema.tensor(tensor_in(feature));
  const AttributeArgument* attribute = schema.attribute(feature);
  if (feature.ends_with(".layout")) {
    if (c.tensors.contains(tensor_in(feature)))
      cases.emplace_back(c).tensors.at(tensor_in(feature)).layout = {};
  } else if (tensor != nullptr && attribute != nullptr) {
    if (std::optional<Case> other = with_other_form(c, feature)) cases.push_back(std::move(*other));
  } else if (tensor != nullptr && tensor->optional) {
    if (!c.tensors.contains(feature)) return with_it_given(c, schema, *tensor);
    cases.emplace_back(c).tensors.erase(feature);
  } else if (attribute != nullptr) {
    for (const Value& value : other_values(c, schema, *attribute))
      cases.push_back(with_attribute(c, *attribute, value));
  } else {
    const auto group =
        std::find_if(schema.tensors.begin(), schema.tensors.end(),
                     [&](const TensorArgument& each) { return each.dtype_name == feature; });
    if (group == schema.tensors.end()) return cases;
    for (const DType dtype : group->dtypes) cases.push_back(with_dtype(c, schema, feature, dtype));
  }
  const auto value_in = [&](const Case& each) {
    const Named<Value> features = features_of(each, schema);
    return features.contains(feature) ? format_value(features.at(feature)) : "";
  };
  const std::string now = value_in(c);
  std::erase_if(cases, [&](const Case& other) {
    try {
      return value_in(other) == now;
    } catch (const InputError&) {
      return true;
    }
  });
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
    spec->values = is_integer(spec->dtype) ? Recipe{.kind = Recipe::Kind::bits, .seed = seed}
                                           : Recipe::normal(1, seed);
  }
  return c;
}

const std::vector<std::string>& value_kinds() {
  static const std::vector<std::string> kKinds = {"non-finite", "large",    "tiny",
                                                  "zero",       "negative", "particular"};
  return kKinds;
}

bool meets(const Case& c, const Schema& schema, const std::vector<Condition>& conditions) {
  const Named<Value> features = features_of(c, schema);
  return std::all_of(conditions.begin(), conditions.end(), [&](const Condition& condition) {
    if (!condition.feature.ends_with(".values")) return satisfies(features, condition);
    const std::string tensor = tensor_in(condition.feature);
    if (!c.tensors.contains(tensor)) return false;
    const std::vector<double> values =
        values_of(c.tensors.at(tensor), shapes_of(c, INT64_MAX).at(tensor)).values();
    const std::string kind = format_value(condition.values.front());
    return std::any_of(values.begin(), values.end(),
                       [&](double value) { return is_of_kind(value, kind); });
  });
}

std::vector<Case> undoings(const Case& c, const Schema& schema, const Condition& condition) {
  const std::string& feature = condition.feature;
  std::vector<Case> cases;
  try {
    if (feature.ends_with(".values")) {
      return {without_values(c, tensor_in(feature), format_value(condition.values.front()))};
    }
    if (contains(choice_features(c, schema), feature)) {
      cases = other_choices(c, schema, feature);
      std::erase_if(cases, [&](const Case& other) { return meets(other, schema, {condition}); });
      return cases;
    }
    const Named<Value> features = features_of(c, schema);
    if (const auto* now = std::get_if<int64_t>(features.find(feature))) {
      for (const int64_t size : sizes_outside(condition, *now))
        cases.push_back(with_size(c, feature, size));
    }
  } catch (const InputError&) {
    return cases;  // those that could be made
  }
  return cases;
}

}  // namespace opsieve
