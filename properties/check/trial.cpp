#include "properties/check/trial.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "reference/bounds/allowed.h"
#include "reference/bounds/arithmetic.h"

namespace opsieve {
namespace {

std::vector<double> read_all(const Tensor& tensor) {
  // With room for the last block's vectors.
  std::vector<double> values(tensor.count() + kBlockSize);
  for (const Span span : blocks(tensor.count())) read_block(tensor, span, &values[span.begin]);
  values.resize(tensor.count());
  return values;
}

}  // namespace

Observed::Observed(std::string output, const Tensor& given)
    : name(std::move(output)), tensor(given), values(read_all(given)) {}

double Observed::cast_error(int64_t i) const { return before_cast(values[i], tensor.dtype).radius; }

std::string Observed::describe(int64_t i) const {
  return fmt::format("{}{} = {}", name, format_shape(coordinates_of(i, tensor.shape)),
                     format_number(tensor.dtype, values[i]));
}

double Trial::reach_of(std::string_view input) const {
  const Tensor* tensor = call.optional_input(input);
  if (tensor == nullptr) return 1;
  double reach = 1;
  std::array<double, kBlockSize> values;
  for (const Span span : blocks(tensor->count())) {
    read_block(*tensor, span, values.data());
    for (int64_t i = 0; i < span.count; ++i) {
      if (std::isnan(values[i])) return HUGE_VAL;
      reach = std::max(reach, std::abs(values[i]));
    }
  }
  return reach;
}

std::optional<double> Trial::underflow_within(double reach) const {
  // More than the operations on any one term of a formula.
  constexpr double kOperations = 16;
  if (!(reach * kOperations < profile.compute.largest)) return std::nullopt;
  return reach * kOperations * profile.underflow();
}

void Trial::expect_near(const Observed& y, int64_t i, double expected, double slack) {
  const auto allowed = [&] {
    return Allowed::after_cast({expected, slack}, y.tensor.dtype, Ties::either_way);
  };
  expect(std::abs(y[i] - expected) <= slack || allowed().contains(y[i]), [&] {
    return fmt::format("{}, but the law allows {}", y.describe(i), allowed().describe());
  });
}

void Trial::expect_same(const Observed& a, int64_t i, const Observed& b, int64_t j, double slack,
                        double factor) {
  // The cast of one may overflow where that of the other does not.
  const bool holds =
      a[i] == factor * b[j] ||
      std::abs(a[i] - factor * b[j]) <= slack + a.cast_error(i) + factor * b.cast_error(j);
  expect(holds, [&] {
    return fmt::format("{} in one call and {} in the other", b.describe(j), a.describe(i));
  });
}

void Trial::expect_same(const Observed& a, const Observed& b,
                        const std::function<double(int64_t)>& slack_at) {
  for (int64_t i = 0; i < a.count(); ++i) expect_same(a, i, b, i, a[i] == b[i] ? 0 : slack_at(i));
}

void Trial::expect_same_rows(const Call& twin, int64_t rows,
                             const std::function<double(const Observed&, int64_t)>& slack_at,
                             const std::function<int64_t(int64_t)>& source, double factor) {
  const std::optional<Answer> other = rerun(twin);
  for (const auto& [name, spec] : call.outputs) {
    if (!other || !other->outputs.contains(name)) continue;
    const Observed before = answer[name];
    const Observed after = (*other)[name];
    const int64_t width = before.count() / rows;
    for (int64_t i = 0; i < after.count(); ++i) {
      const int64_t j = source(i / width) * width + i % width;
      const double slack = after[i] == factor * before[j] ? 0 : slack_at(before, j);
      expect_same(after, i, before, j, slack, factor);
    }
  }
}

Tensor tabulate(DType dtype, const Shape& shape, const std::function<double(int64_t)>& value_at) {
  std::vector<double> values(element_count(shape));
  for (int64_t i = 0; i < std::ssize(values); ++i) values[i] = value_at(i);
  return Tensor::of(dtype, shape, values);
}

}  // namespace opsieve
