#pragma once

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

  static Allowed after_cast(const Number& number, DType dtype, Ties ties);

  // The sign of a zero is not judged.
  bool contains(double value) const;
  // Whether it holds one or two values.
  bool is_sharp() const;
  // As "258 exactly", "0.5 to 0.75" or "0 exactly, or nan".
  std::string describe() const;
};

// The gap from |value| to the next value of any dtype.
double step_at(double value, DType dtype);

// Holds every number that a cast to nearest can turn into `value`. An infinity tells nothing.
Number before_cast(double value, DType dtype);

}  // namespace opsieve
