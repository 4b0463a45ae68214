#include "properties/edit/undo_condition.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/features.h"
#include "core/util/error.h"
#include "core/util/lists.h"
#include "properties/edit/edits.h"
#include "properties/edit/vary_feature.h"

namespace opsieve {
namespace {

using Test = Condition::Test;

// In the order of ValueKind.
constexpr std::string_view kValueKinds[] = {"non-finite", "boundary", "large",     "tiny",
                                            "zero",       "negative", "particular"};

// Tells whether one value of the condition's tensor is of the kind that it asks for.
std::function<bool(double)> value_test(const Case& c, const Condition& condition) {
  switch (value_kind_of(condition)) {
    case ValueKind::non_finite: return [](double value) { return !std::isfinite(value); };
    case ValueKind::large: return [](double value) { return std::abs(value) > 10; };
    case ValueKind::tiny:
      return [](double value) { return value != 0 && std::abs(value) < 0x1p-10; };
    case ValueKind::zero: return [](double value) { return value == 0; };
    case ValueKind::negative: return [](double value) { return value < 0; };
    case ValueKind::particular: return [](double) { return true; };
    case ValueKind::boundary: break;
  }
  std::vector<double> limits;
  for (const auto& [name, value] : c.attributes) {
    if (const auto* limit = std::get_if<double>(&value))
      limits.push_back(round_to(c.tensors.at(condition.feature.name).dtype, *limit));
  }
  return [limits](double value) { return value != 0 && contains(limits, std::abs(value)); };
}

Case without_values(Case c, const Condition& condition) {
  const std::string& tensor = condition.feature.name;
  const auto is_of_kind = value_test(c, condition);
  const Shape shape = shapes_of(c, INT64_MAX).at(tensor);
  const Tensor stored = recipe_values(c.tensors.at(tensor), shape);
  std::vector<double> values = stored.values();
  const std::vector<double> ordinary =
      fill({Recipe::Kind::uniform, 1.25, 3, 1}, stored.dtype, stored.shape).values();
  for (size_t i = 0; i < values.size(); ++i) {
    if (is_of_kind(values[i])) values[i] = ordinary[i];
  }
  c.tensors.at(tensor).values = Recipe::of(Tensor::of(stored.dtype, stored.shape, values));
  return c;
}

// Sizes for one part of the condition's feature, which is `now` of the feature's `whole`. They go
// further and further away, since a device may take only multiples of some number.
std::vector<int64_t> sizes_outside(const Condition& condition, int64_t now, int64_t whole) {
  const bool is_product = condition.feature.kind == Feature::Kind::product;
  const auto part_for = [&](int64_t total) {
    return is_product ? total / std::max<int64_t>(whole / std::max<int64_t>(now, 1), 1)
                      : now + total - whole;
  };
  std::vector<int64_t> sizes;
  if (condition.test == Test::none_of) {
    // To a power of two, or to the other side of a difference.
    sizes = {static_cast<int64_t>(std::bit_ceil<uint64_t>(now)), now - whole, now + whole};
  }
  for (int64_t step = 1; step <= 1024; step *= 2) {
    if (condition.test == Test::at_least) {
      sizes.push_back(part_for(condition.number() - 1) / step * step);
    } else if (condition.test == Test::at_most) {
      sizes.push_back((part_for(condition.number()) / step + 1) * step);
    } else {
      sizes.insert(sizes.end(), {now + step, (now / step + 1) * step, now - step});
    }
  }
  if (condition.test == Test::not_multiple_of) {
    const int64_t divisor = condition.number();
    sizes.push_back((now / divisor + 1) * divisor + condition.remainder());
  }
  std::erase_if(sizes, [](int64_t size) { return size < 1; });
  return sizes;
}

std::vector<Case> with_other_sizes(const Case& c, const Schema& schema,
                                   const Condition& condition) {
  const int64_t whole = size_in(c, schema, condition.feature);
  std::vector<Feature> parts = condition.feature.parts();
  std::erase(parts, Feature(kItemSize));
  std::stable_sort(parts.begin(), parts.end(), [&](const Feature& a, const Feature& b) {
    return size_in(c, schema, a) > size_in(c, schema, b);
  });
  std::vector<Case> cases;
  Case lowered = c;
  for (const Feature& part : parts) {
    std::vector<int64_t> sizes;
    const int64_t now = size_in(lowered, schema, part);
    const int64_t total = parts.size() > 1 ? size_in(lowered, schema, condition.feature) : whole;
    for (const int64_t size : sizes_outside(condition, now, total)) add_once(sizes, size);
    for (const int64_t size : sizes) cases.push_back(with_size(lowered, part, size));
    // Where no one factor can bring a product under its limit, several do.
    if (sizes.empty() && condition.test == Test::at_least) lowered = with_size(lowered, part, 1);
  }
  return cases;
}

}  // namespace

ValueKind value_kind_of(const Condition& condition) {
  const auto* const name = std::find(std::begin(kValueKinds), std::end(kValueKinds) - 1,
                                     format_value(condition.values.front()));
  return static_cast<ValueKind>(name - std::begin(kValueKinds));
}

Conditions conditions_on_values(const std::string& tensor) {
  Conditions conditions;
  for (const std::string_view name : kValueKinds)
    conditions.push_back({{tensor, Feature::Kind::values}, Test::one_of, {std::string(name)}});
  return conditions;
}

bool meets(const Case& c, const Schema& schema, const Conditions& conditions) {
  const Features features = features_of(c, schema);
  return std::ranges::all_of(conditions, [&](const Condition& condition) {
    if (!condition.is_on_values()) return satisfies(features, condition);
    const std::string& tensor = condition.feature.name;
    if (!c.tensors.contains(tensor)) return false;
    const std::vector<double> values =
        values_of(c.tensors.at(tensor), shapes_of(c, INT64_MAX).at(tensor)).values();
    return std::ranges::any_of(values, value_test(c, condition));
  });
}

std::vector<Case> undoings(const Case& c, const Schema& schema, const Condition& condition) {
  const Feature& feature = condition.feature;
  std::vector<Case> cases;
  try {
    if (condition.is_on_values()) return {without_values(c, condition)};
    if (feature.kind == Feature::Kind::offset) {
      cases.emplace_back(c).tensors.at(feature.name).layout.offset = 0;
    } else {
      cases = contains(choice_features(c, schema), feature)
                  ? other_choices(c, schema, feature)
                  : with_other_sizes(c, schema, condition);
    }
    std::erase_if(cases, [&](const Case& other) { return meets(other, schema, {condition}); });
    return cases;
  } catch (const InputError&) {
    return {};
  }
}

}  // namespace opsieve
