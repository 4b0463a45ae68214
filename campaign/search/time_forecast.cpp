#include "campaign/search/time_forecast.h"

#include <algorithm>

#include "core/features.h"
#include "core/util/lists.h"
#include "properties/generate/sizes.h"

namespace opsieve {
namespace {

constexpr double kFarSmaller = 16;
// Fewer may all have had repeats, or have met a busy machine.
constexpr int64_t kCasesThatShowACost = 3;

}  // namespace

CaseSize CaseSize::of(const Case& c) {
  const Named<Shape> shapes = shapes_of(c, INT64_MAX);
  CaseSize size{size_class_of(shapes), input_elements(shapes)};
  for (const auto& [name, extent] : c.dims) {
    const std::string stem = stem_of(name);
    const double* so_far = size.extents.find(stem);
    size.extents.set(stem, static_cast<double>(extent) * (so_far != nullptr ? *so_far : 1));
  }
  for (const auto& [name, spec] : c.tensors) {
    for (size_t axis = 0; axis < spec.shape.size(); ++axis) {
      if (spec.shape[axis].kind() == Expression::Kind::sum)
        size.extents.set(spec.shape[axis].name(), static_cast<double>(shapes.at(name)[axis]));
    }
  }
  return size;
}

// The products of a new name come after all others, so that the earlier ones keep their places.
std::vector<double> TimeForecast::products_of(const CaseSize& size) const {
  const auto extents = transformed(names_, [&](const std::string& name) {
    const double* extent = size.extents.find(name);
    return extent != nullptr ? std::max(*extent, 1.0) : 1;
  });
  std::vector<double> products;
  products.reserve(parts_.size());
  for (size_t i = 0; i < extents.size(); ++i) {
    products.push_back(extents[i]);
    for (size_t j = 0; j < i; ++j) {
      products.push_back(extents[i] * extents[j]);
      for (size_t k = 0; k < j; ++k) products.push_back(extents[i] * extents[j] * extents[k]);
    }
  }
  return products;
}

void TimeForecast::record(const CaseSize& size, double seconds) {
  fastest_ = std::min(fastest_, seconds);
  for (const auto& [name, extent] : size.extents) {
    // An empty case may skip the work of its other extents.
    if (extent == 0) return;
  }
  for (const auto& [name, extent] : size.extents) add_once(names_, name);
  const std::vector<double> products = products_of(size);
  parts_.resize(products.size());
  for (size_t i = 0; i < products.size(); ++i) {
    Part& part = parts_[i];
    const double units = products[i];
    // A far smaller case may have been fast for a reason that does not last, such as a cache.
    if (units * kFarSmaller <= part.most_units) continue;
    const bool is_first = units > 2 * part.most_units;
    if (is_first) part = {.most_units = units};
    ++part.cases;
    if (!is_first && seconds / units >= part.seconds / part.units) continue;
    part.units = units;
    part.seconds = seconds;
  }
}

double TimeForecast::at_most(const CaseSize& size) const {
  const std::vector<double> products = products_of(size);
  double longest = 0;
  for (size_t i = 0; i < products.size(); ++i)
    longest = std::max(longest, parts_[i].seconds / parts_[i].units * products[i]);
  return longest;
}

double TimeForecast::as_shown(const CaseSize& size) const {
  const std::vector<double> products = products_of(size);
  double longest = 0;
  for (size_t i = 0; i < products.size(); ++i) {
    const Part& part = parts_[i];
    if (part.cases >= kCasesThatShowACost)
      longest = std::max(longest, (part.seconds - 2 * fastest_) / part.units * products[i]);
  }
  return longest;
}

}  // namespace opsieve
