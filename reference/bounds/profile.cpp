#include "reference/bounds/profile.h"

#include <cmath>

namespace opsieve {

Profile Profile::computing_in(DType dtype) const {
  Profile other = *this;
  other.compute = format_of(dtype);
  // The subnormals of f16 are normal numbers of the f32 unit that computes with them.
  if (dtype == DType::f16) other.flushes_subnormals = false;
  if (dtype == DType::f64) {
    // The bounds are themselves computed in f64. Four bits pay for their own rounding.
    other.compute.precision -= 4;
    // The rule for the sigmoid clips its argument, which this absolute error covers.
    other.sigmoid_by_tanh = true;
  }
  return other;
}

double Profile::growth(double operations) const {
  // (1 + u)^k < e^(k u), and the cubic lies above e^x - 1 on [0, 1].
  const double x = operations * unit();
  return x <= 1 ? x + x * x * (0.5 + 0.22 * x) : std::expm1(x);
}

double Profile::underflow() const {
  return flushes_subnormals ? compute.smallest_normal() : compute.smallest_subnormal();
}

}  // namespace opsieve
