#include <bit>
#include <cmath>

#include "campaign/shrink/shrinker.h"
#include "core/util/lists.h"
#include "properties/edit/edits.h"
#include "properties/edit/vary_feature.h"

namespace opsieve {
namespace {

// These are above the cost of any finite value.
constexpr double kCostOfNonFinite = 200;
constexpr double kCostOfOrdinaryRecipe = 300;
constexpr double kCostOfOtherRecipe = 400;

double cost_of_value(double value) {
  if (value == 0 || value == 1) return value;
  if (value == -1) return 2;
  const double sign = value < 0 ? 1 : 0;
  if (!std::isfinite(value)) return kCostOfNonFinite + sign;
  const int digits = 53 - std::countr_zero(std::bit_cast<uint64_t>(value) | uint64_t{1} << 52);
  return 1 + 2 * digits + sign;
}

double cost_of_values(const TensorSpec& spec, int64_t elements) {
  const Recipe& recipe = spec.values;
  const bool is_unmixed =
      recipe.special_share == 0 && recipe.overrides.empty() && recipe.ridges.empty();
  double each = kCostOfOtherRecipe;
  if (is_literal(spec) && recipe.literal.count() <= kMostLiteralElements) {
    double total = 0;
    for (const double value : recipe.literal.values()) total += cost_of_value(value);
    // A literal is cut or repeated to fit its tensor.
    each = total / static_cast<double>(std::max<int64_t>(recipe.literal.count(), 1));
  } else if (is_unmixed && recipe.kind == Recipe::Kind::constant &&
             is_one_of(recipe.first, {0.0, 1.0})) {
    each = recipe.first;
  } else if (is_unmixed && recipe.kind == Recipe::Kind::normal && recipe.first == 1) {
    each = kCostOfOrdinaryRecipe;
  }
  return each * static_cast<double>(elements);
}

int64_t cost_of_layout(const Layout& layout) {
  const bool is_strided = layout != Layout{.offset = layout.offset};
  return (is_strided ? 3 : 0) + std::min<int64_t>(layout.offset, 2);
}

int64_t cost_of_attribute(const AttributeArgument& attribute, const Value& value) {
  // An axis reads best counted from the front.
  if (attribute.type == AttributeArgument::Type::axis)
    return number_of(value).value_or(0) < 0 ? 1 : 0;
  return (value == attribute.default_value ? 0 : 1) + (attribute.is_always_listed ? 0 : 1);
}

}  // namespace

std::vector<Feature> sizes_to_shrink(const Case& c, const Schema& schema) {
  std::vector<Feature> sizes;
  for (const auto& [name, size] : c.dims) sizes.emplace_back(name);
  for (const Feature& feature : size_features(c, schema)) {
    if (feature.kind == Feature::Kind::count) sizes.push_back(feature);
  }
  return sizes;
}

SortKey sort_key(const Case& c, const Schema& schema) {
  const Named<Shape> shapes = shapes_of(c, INT64_MAX);
  SortKey key{.elements = input_elements(shapes)};
  for (const Feature& feature : sizes_to_shrink(c, schema)) {
    const int64_t size = std::min<int64_t>(size_in(c, schema, feature), INT32_MAX);
    key.sizes_above_one += size > 1 ? 1 : 0;
    key.total_of_sizes += size;
  }
  for (const auto& [name, spec] : c.tensors) {
    key.choices += 1 + cost_of_layout(spec.layout);
    if (schema.broadcasts.contains(name))
      key.choices += contains(spec.shape, Expression::symbol(schema.broadcasts.at(name))) ? 1 : 0;
    key.axes += std::ssize(spec.shape);
    key.values += cost_of_values(spec, element_count(shapes.at(name)));
  }
  for (const auto& [name, value] : c.attributes)
    key.choices += cost_of_attribute(*schema.attribute(name), value);
  return key;
}

}  // namespace opsieve
