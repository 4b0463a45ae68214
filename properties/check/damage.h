#pragma once

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "core/tensor.h"
#include "properties/check/check.h"
#include "reference/bounds/allowed.h"

namespace opsieve {

// The wrong elements of one output: how they are wrong, and where they lie.
class Damage {
 public:
  explicit Damage(Shape shape) : shape_(std::move(shape)) {}

  void record(int64_t index, double value, const Allowed& allowed);

  int64_t count() const { return count_; }
  // The element on show is the first of the worst kind.
  int64_t shown() const { return shown_; }
  // The failure of the value check on this output. At least one element must be wrong. If some
  // were `passed_over`, it cannot say where the wrong ones lie.
  Failure failure(const std::string& name, const Tensor& output, int64_t passed_over = 0) const;

 private:
  void note_pattern(double value, const Allowed& allowed);
  // As "the last 8 columns of every row" and "every wrong value 0". Empty if there is no pattern.
  std::string place() const;
  std::string manner() const;

  Shape shape_;
  int64_t count_ = 0;
  int64_t shown_ = 0;
  Allowed shown_allowed_;
  DamageKind shown_kind_ = DamageKind::none;
  // For each axis, the indices at which some element is wrong.
  std::vector<std::vector<bool>> hit_;
  int64_t first_index_ = INT64_MAX;
  int64_t last_index_ = 0;
  double relative_error_ = 0;

  // What holds of every wrong value so far.
  bool all_slight_ = true;
  bool all_one_step_ = true;
  bool all_nearer_zero_ = true;
  bool all_alike_ = true;
  double first_value_ = 0;
  // The factors by which a right value may have been multiplied.
  double least_factor_ = -HUGE_VAL;
  double most_factor_ = HUGE_VAL;
};

}  // namespace opsieve
