#pragma once

#include <optional>
#include <utility>

#include "core/expression.h"
#include "core/tensor.h"

namespace opsieve {

// What a tensor's values are brought into after their recipe, so that they stay valid however the
// case's sizes and recipes are changed. docs/reference/case-format.md has the definition.
struct Domain {
  // The least and greatest values.
  std::optional<std::pair<double, double>> within;
  // For indices: each is taken modulo this extent.
  std::optional<Expression> below;
  // For counts: the device gets their running sums.
  bool is_cumulative = false;
};

// These change a dense tensor in place.
void move_within(const Tensor& values, std::pair<double, double> range);
void wrap_below(const Tensor& indices, int64_t limit);
void accumulate(const Tensor& counts);

}  // namespace opsieve
