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

bool is_of_kind(double value, const std::string& kind, const Case& c, DType dtype) {
  const double size = std::abs(value);
  if (kind == "boundary") {
    return std::any_of(c.attributes.begin(), c.attributes.end(), [&](const auto& attribute) {
      const auto* limit = std::get_if<double>(&attribute.second);
      return limit != nullptr && size > 0 && size == round_to(dtype, *limit);
    });
  }
  if (kind == "non-finite") return !std::isfinite(value);
  if (kind == "large") return size > 10;
  if (kind == "tiny") return size > 0 && size < 0x1p-10;
  if (kind == "zero") return value == 0;
  return kind == "negative" ? value < 0 : true;
}

Case without_values(Case c, const std::string& tensor, const std::string& kind) {
  const Shape shape = shapes_of(c, INT64_MAX).at(tensor);
  const Tensor stored = literal_of(c.tensors.at(tensor), shape).literal;
  std::vector<double> values = stored.values();
  const std::vector<double> ordinary =
      fill({Recipe::Kind::uniform, 1.25, 3, 1}, stored.dtype, stored.shape).values();
  for (size_t i = 0; i < values.size(); ++i) {
    if (is_of_kind(values[i], kind, c, stored.dtype)) values[i] = ordinary[i];
  }
  c.tensors.at(tensor).values = Recipe::of(Tensor::of(stored.dtype, stored.shape, values));
  return c;
}

// Sizes for one part of the condition's feature, which is `now` of the feature's `whole`. They go
// further and further away, since a device may take only multiples of some number.
std::vector<int64_t> sizes_outside(const Condition& condition, int64_t now, int64_t whole) {
  const bool is_product = condition.feature.find('*') != std::string::npos;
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
  std::vector<std::string> parts = parts_of(condition.feature);
  std::erase(parts, kItemSize);
  std::stable_sort(parts.begin(), parts.end(), [&](const std::string& a, const std::string& b) {
    return size_in(c, schema, a) > size_in(c, schema, b);
  });
  std::vector<Case> cases;
  Case lowered = c;
  for (const std::string& part : parts) {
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

const std::vector<std::string>& value_kinds() {
  static const std::vector<std::string> kKinds = {"non-finite", "boundary", "large",     "tiny",
                                                  "zero",       "negative", "particular"};
  return kKinds;
}

bool meets(const Case& c, const Schema& schema, const Conditions& conditions) {
  const Named<Value> features = features_of(c, schema);
  return std::all_of(conditions.begin(), conditions.end(), [&](const Condition& condition) {
    if (!condition.is_on_values()) return satisfies(features, condition);
    const std::string tensor = tensor_in(condition.feature);
    if (!c.tensors.contains(tensor)) return false;
    const std::vector<double> values =
        values_of(c.tensors.at(tensor), shapes_of(c, INT64_MAX).at(tensor)).values();
    const std::string kind = format_value(condition.values.front());
    return std::any_of(values.begin(), values.end(), [&](double value) {
      return is_of_kind(value, kind, c, c.tensors.at(tensor).dtype);
    });
  });
}

std::vector<Case> undoings(const Case& c, const Schema& schema, const Condition& condition) {
  const std::string& feature = condition.feature;
  std::vector<Case> cases;
  try {
    if (condition.is_on_values()) {
      return {without_values(c, tensor_in(feature), format_value(condition.values.front()))};
    }
    if (feature.ends_with(".offset")) {
      cases.emplace_back(c).tensors.at(tensor_in(feature)).layout.offset = 0;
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
