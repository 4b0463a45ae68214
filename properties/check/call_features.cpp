#include "properties/check/call_features.h"

#include <algorithm>

#include "core/features.h"

namespace opsieve {
namespace {

std::string own_extent_name(std::string_view tensor) { return std::string(tensor) + ".extent"; }

}  // namespace

void add_axes(Named<int64_t>& dims, std::string_view stem, const Shape& sizes) {
  const std::vector<Expression> names = axis_names(stem, std::ssize(sizes));
  for (size_t axis = 0; axis < sizes.size(); ++axis) dims.set(names[axis].name(), sizes[axis]);
}

void add_own_extent(Named<int64_t>& dims, std::string_view tensor, int64_t extent) {
  dims.set(own_extent_name(tensor), extent);
}

CallFeatures::CallFeatures(const Subject& subject, const Case& c) {
  const Schema& schema = subject.schema();
  const std::optional<Named<int64_t>> dims = subject.dimensions(outline(c, schema, INT64_MAX));
  has_dimensions_ = dims.has_value();
  values_ = features_of(c, schema, dims.value_or(Named<int64_t>()));
  for (const auto& [tensor, dim] : schema.broadcasts) {
    const std::string own = own_extent_name(tensor);
    if (dims && dims->contains(own) && dims->at(dim) != 1)
      values_.set(Feature(tensor, Feature::Kind::form),
                  dims->at(own) == dims->at(dim) ? "full" : "broadcast");
    if (!dims) values_.erase(Feature(tensor, Feature::Kind::form));
    values_.erase(own);
  }
  if (!dims) {
    for (const auto& [name, stand_in] : schema.implied_dims) values_.erase(name);
  }
  for (const TensorArgument& argument : schema.tensors) {
    if (const TensorSpec* spec = c.tensors.find(argument.name))
      dtypes_.emplace_back(argument.dtype_name, std::string(name_of(spec->dtype)));
  }
}

bool CallFeatures::has_every_part(const Condition& condition) const {
  return std::ranges::all_of(condition.feature.parts(),
                             [&](const Feature& part) { return values_.contains(part); });
}

bool CallFeatures::meet(const Condition& condition) const {
  const auto breaks_it = [&](const auto& dtype) {
    return dtype.first == condition.feature && !condition.holds(dtype.second);
  };
  // Where the shapes give no dimensions, an absent one may have any size.
  const bool is_unknown =
      !has_dimensions_ && condition.feature.is_compound() && !has_every_part(condition);
  return !is_unknown && satisfies(values_, condition) && std::ranges::none_of(dtypes_, breaks_it);
}

bool CallFeatures::allow(const Condition& condition) const {
  return meet(condition) ||
         (has_dimensions_ && !is_about_memory(condition) && !value_of(values_, condition.feature));
}

}  // namespace opsieve
