#pragma once

#include <algorithm>
#include <cmath>
#include <string>

#include "core/dtype.h"
#include "reference/bounds/bounded.h"
#include "reference/bounds/profile.h"

namespace opsieve {

// The values that an output element may have: a bounded number after the final cast.
struct Allowed {
  DType dtype = DType::f32;
  // These may be infinite. They mean nothing if the flags say that it is never finite.
  double low = 0;
  double high = 0;
  Flags flags = 0;
  // Monte Carlo arithmetic gave the interval, because the derived one was too wide.
  bool is_estimate = false;

  static Allowed after_cast(const Number& number, DType dtype, Ties ties);

  // The sign of a zero is not judged.
  bool contains(double value) const;
  // Whether it holds one or two values.
  bool is_sharp() const;
  // As "258 exactly", "0.5 to 0.75", "0 exactly, or nan" or "1.9 to 2.1 (an estimated bound)".
  std::string describe() const;
};

// The size of an ordinary result among number_at(0) to number_at(count - 1).
template <class NumberAt>
double typical_size(int64_t count, NumberAt number_at) {
  double sum = 0;
  for (int64_t i = 0; i < count; ++i) {
    const Number number = number_at(i);
    sum += std::max(std::abs(number.mid) - number.radius, 0.0);
  }
  return sum / static_cast<double>(std::max<int64_t>(count, 1));
}

// Whether an output of this dtype may be off by more than `share` of its size. A result that
// cancels to nothing is measured against `typical`, the size of those around it.
bool is_wider_than(double share, const Number& number, double typical, DType dtype);

// The gap from |value| to the next value of any dtype.
double step_at(double value, DType dtype);

// Holds every number that a cast to nearest can turn into `value`. An infinity tells nothing.
Number before_cast(double value, DType dtype);

}  // namespace opsieve
