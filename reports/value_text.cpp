#include "reports/value_text.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "core/util/lists.h"

namespace opsieve {
namespace {

constexpr int64_t kMostValuesShown = 12;
// Indices and lengths say where a kernel reads, so each of them matters.
constexpr int64_t kMostIndicesShown = 32;
constexpr size_t kMostStretchesShown = 8;

// Equal elements that follow each other.
struct Stretch {
  int64_t first;
  int64_t count;
  double value;
};

bool is_same(double a, double b) {
  return std::bit_cast<uint64_t>(a) == std::bit_cast<uint64_t>(b);
}

double commonest(const std::vector<double>& values) {
  std::map<uint64_t, int64_t> counts;
  for (const double value : values) ++counts[std::bit_cast<uint64_t>(value)];
  const auto times = [](const auto& entry) { return entry.second; };
  return std::bit_cast<double>(std::ranges::max_element(counts, {}, times)->first);
}

std::vector<Stretch> exceptions_to(double usual, const std::vector<double>& values) {
  std::vector<Stretch> others;
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    if (is_same(values[i], usual)) continue;
    if (i > 0 && is_same(values[i], values[i - 1])) {
      ++others.back().count;
    } else {
      others.push_back({i, 1, values[i]});
    }
  }
  return others;
}

std::string describe_exceptions(const Tensor& tensor) {
  const std::vector<double> values = tensor.values();
  const double usual = commonest(values);
  std::vector<Stretch> others = exceptions_to(usual, values);
  int64_t left = 0;
  for (const Stretch& each : others) left += each.count;
  const bool is_whole = others.size() <= kMostStretchesShown;
  std::string text = fmt::format(", all {}", format_number(tensor.dtype, usual));
  if (!is_whole) {
    // What is not finite comes first, and then what is farthest from the usual value.
    std::ranges::stable_sort(others, std::greater(), [&](const Stretch& each) {
      return std::isnan(each.value - usual) ? HUGE_VAL : std::abs(each.value - usual);
    });
    others.resize(kMostStretchesShown / 2);
    std::ranges::sort(others, {}, &Stretch::first);
  }
  const auto place = [&](int64_t index) {
    return format_shape(coordinates_of(index, tensor.shape));
  };
  std::vector<std::string> shown;
  for (const auto& [first, count, value] : others) {
    const std::string equals = " = " + format_number(tensor.dtype, value);
    if (count == 2) shown.push_back(place(first) + equals);
    const std::string from = count > 2 ? place(first) + " to " : "";
    shown.push_back(fmt::format("{}{}{}", from, place(first + count - 1), equals));
  }
  if (is_whole) return shown.empty() ? text : text + " but " + join(shown, ", ");
  if (2 * left > tensor.count()) return ", various, with " + join(shown, ", ");
  return fmt::format("{} but {} others, with {}", text, with_commas(left), join(shown, ", "));
}

std::string describe_ridge(const Ridge& ridge, const Shape& shape) {
  const int64_t axis = ridge.axis + std::ssize(shape);
  if (ridge.slope != 0)
    return fmt::format("{} along axis {}", ridge.slope > 0 ? "rising" : "falling", axis);
  if (ridge.shift != 0) return fmt::format("{:+.3g} along a diagonal", ridge.height);
  const int64_t first = std::min(ridge.start, shape[axis] - 1);
  const int64_t last = std::min(first + ridge.length, shape[axis]) - 1;
  return fmt::format("{:+.3g} at {}{} of axis {}", ridge.height, first,
                     last > first ? fmt::format(" to {}", last) : "", axis);
}

std::string describe_recipe(const TensorSpec& spec, const Shape& shape) {
  const Recipe& recipe = spec.values;
  const auto number = [&](double value) {
    return format_number(spec.dtype, round_to(spec.dtype, value));
  };
  std::string text = fmt::format(", {}", words_of(recipe.kind).name);
  if (recipe.kind == Recipe::Kind::constant) text += " " + number(recipe.first);
  if (!recipe.specials.empty())
    text += ", some " + join(transformed(recipe.specials, number), " or ");
  for (const Ridge& ridge : recipe.ridges) {
    if (ridge.axis >= -std::ssize(shape)) text += ", " + describe_ridge(ridge, shape);
  }
  for (const Override& change :
       std::span(recipe.overrides).first(std::min(recipe.overrides.size(), kMostStretchesShown)))
    text += fmt::format(", {} = {}", format_shape(change.at), number(change.value));
  return text;
}

}  // namespace

std::string describe_values(const Case& c, const TensorSpec& spec, const Shape& shape) {
  const Domain& domain = spec.domain;
  const int64_t count = element_count(shape);
  const bool is_index = domain.below || is_one_of(spec.dtype, {DType::int32, DType::int64});
  const bool is_listed = count <= (is_index ? kMostIndicesShown : kMostValuesShown);
  if (!is_listed && domain.window) return ", its declared window";
  const bool is_arranged = domain.below || domain.has_open_rows;
  if (!is_listed && spec.values.kind != Recipe::Kind::literal && !is_arranged)
    return describe_recipe(spec, shape);
  const Tensor values = stored_values(c, spec, shape).expand(shape).dense();
  if (count > kMostValuesShown) {
    const std::string brief = describe_exceptions(values);
    if (!is_listed || !contains(brief, '[')) return brief;
  }
  const auto number = [&](double value) { return format_number(spec.dtype, value); };
  return " = {" + join(transformed(values.values(), number), ", ") + "}";
}

}  // namespace opsieve
