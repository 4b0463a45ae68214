#pragma once

#include <cstddef>
#include <optional>

#include "core/dtype.h"
#include "reference/bounds/lanes.h"
#include "reference/plain/floats.h"

// Vector code for blocks of f32. A result has its size already, and may be one of the operands.
namespace opsieve::float_lanes {

// From dense elements of up to four bytes. False, and the values are of no use, if there is no fast
// way to read these.
bool widen(DType dtype, const std::byte* elements, Floats& values);

void fill(float value, Floats& result);
void add(const Floats& a, const Floats& b, Floats& result);
void multiply(const Floats& a, const Floats& b, Floats& result);
void negate(const Floats& x, Floats& result);
// These two keep NaN. The sigmoid is within kSigmoidUnits.
void clamp(const Floats& x, float low, float high, Floats& result);
void sigmoid(const Floats& x, Floats& result);
inline constexpr double kSigmoidUnits = 4;
// Zeroes the lanes outside the mask.
void keep(const Floats& x, const Mask& mask, Floats& result);
Mask below(const Floats& x, float limit);
float sum_of_all(const Floats& x);

// The lanes where `actual` is finite, and is `x` rounded to the format with ties to even.
Mask rounds_to(const FloatFormat& format, const Floats& x, const Floats& actual);

// The tally of all the lanes' products, where a has `a_bits` significant bits and b has `b_bits`.
// Empty unless every product is exact, and their sum is not.
std::optional<lanes::Tally<double>> tally_of_products(const lanes::Rules& rules, const Floats& a,
                                                      int a_bits, const Floats& b, int b_bits);

}  // namespace opsieve::float_lanes
