#include "core/domain.h"

#include <algorithm>
#include <cmath>

namespace opsieve {
namespace {

// The nearest value of the dtype at or above `end`.
double rounded_up(DType dtype, double end) {
  if (!is_float(dtype) && !is_float8(dtype)) return round_to(dtype, std::ceil(end));
  if (std::isinf(end) || dtype == DType::hifloat8) return end;
  end = std::max(end, lowest_of(dtype));
  const double nearest = round_to(dtype, end);
  return nearest >= end ? nearest : round_to(dtype, nearest + format_of(dtype).spacing(end));
}

}  // namespace

void move_within(const Tensor& values, std::pair<double, double> range) {
  const DType dtype = values.dtype;
  const double low = rounded_up(dtype, range.first);
  const double high = is_integer(dtype) ? round_to(dtype, std::floor(range.second))
                                        : -rounded_up(dtype, -range.second);
  const auto is_inside = [&](double value) { return value >= low && value <= high; };
  const std::vector<double> all = values.values();
  for (int64_t i = 0; i < std::ssize(all); ++i) {
    if (is_inside(all[i])) continue;
    const double nearest = std::min(std::max(std::isnan(all[i]) ? 0 : all[i], low), high);
    encode(dtype, is_inside(-all[i]) ? -all[i] : nearest, values.data() + i * size_of(dtype));
  }
}

void wrap_below(const Tensor& indices, int64_t limit) {
  const std::vector<double> all = indices.values();
  const auto modulus = static_cast<double>(std::max<int64_t>(limit, 1));
  for (int64_t i = 0; i < std::ssize(all); ++i) {
    const double index = std::isfinite(all[i]) ? std::fmod(std::abs(all[i]), modulus) : 0;
    encode(indices.dtype, index, indices.data() + i * size_of(indices.dtype));
  }
}

void accumulate(const Tensor& counts) {
  const std::vector<double> all = counts.values();
  double sum = 0;
  for (int64_t i = 0; i < std::ssize(all); ++i)
    encode(counts.dtype, sum += all[i], counts.data() + i * size_of(counts.dtype));
}

}  // namespace opsieve
