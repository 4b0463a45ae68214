#pragma once

#include <cstdint>

#include "core/dtype.h"

namespace opsieve {

enum class Ties : uint8_t { to_even, away_from_zero, either_way };

// The accuracy of functions, in unit roundoffs. No vendor states one: these are assumed.
struct Accuracy {
  double sigmoid = 4;
  // Also of a reciprocal and a square root.
  double rsqrt = 4;
  // Also of log, tanh, erf, sin and cos.
  double exp = 4;

  bool operator==(const Accuracy&) const = default;
};

// What a correct kernel's arithmetic may do. It models rounding, never a defect.
struct Profile {
  // The narrowest type that an operation may round to.
  FloatFormat compute = format_of(DType::f32);
  bool flushes_subnormals = true;
  // Of the final cast.
  Ties ties = Ties::either_way;
  // Whether sigmoid may be 0.5 * tanh(x / 2) + 0.5, whose error does not shrink with its value.
  bool sigmoid_by_tanh = true;
  Accuracy accuracy;

  // The same, but with every operation rounded to `dtype`.
  Profile computing_in(DType dtype) const;
  // Whether it is what computing_in(DType::f64) gives.
  bool is_f64() const { return compute.precision > 24; }

  // u, the relative error of one operation.
  double unit() const {
    const double u = compute.unit_roundoff();
    // A 16-bit operation may be done in f32 and rounded again.
    return compute.precision < 24 ? u + 0x1p-24 * (1 + u) : u;
  }
  // At least g(k) = (1 + u)^k - 1, the relative error of k operations.
  double growth(double operations) const;
  // The absolute error of a product that underflows.
  double underflow() const;
};

}  // namespace opsieve
