#include "reference/bounds/lanes.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reference/bounds/lanes.cpp"
#include <hwy/foreach_target.h>
#include "reference/bounds/lanes/dots-inl.h"
#include "reference/bounds/lanes/products-inl.h"
#include "reference/bounds/lanes/sums-inl.h"
#include "reference/bounds/lanes/values-inl.h"
// clang-format on

#if HWY_ONCE
#include "core/util/simd.h"

namespace opsieve::lanes {

Rules::Rules(const Profile& profile)
    : unit(profile.unit()),
      exact_steps(1 / profile.compute.unit_roundoff()),
      lacking_bits((uint64_t{1} << (53 - profile.compute.precision)) - 1),
      underflow(profile.underflow()),
      flush(profile.flushes_subnormals ? profile.underflow() : 0),
      largest(profile.compute.largest),
      sigmoid_units(profile.accuracy.sigmoid),
      sigmoid_floor(profile.compute.smallest_normal() + (profile.sigmoid_by_tanh ? 2 * unit : 0)) {}

std::optional<Exactness> widen(DType dtype, const std::byte* elements, int64_t count,
                               double* values) {
  return OPSIEVE_DISPATCH(widen_lanes)(dtype, elements, count, values);
}

void negate(const double* values, int64_t count, double* negated) {
  OPSIEVE_DISPATCH(negate_lanes)(values, count, negated);
}

void clamp(const double* values, double low, double high, int64_t count, double* clamped) {
  OPSIEVE_DISPATCH(clamp_lanes)(values, low, high, count, clamped);
}

Mask between(const double* values, double low, double high, int64_t count) {
  return OPSIEVE_DISPATCH(between_lanes)(values, low, high, count);
}

bool sum(const Rules& rules, std::span<const In> terms, int64_t count, Out out) {
  return OPSIEVE_DISPATCH(sum_lanes)(rules, terms, count, out);
}

void sum_of_exact(const Rules& rules, const double* a, const double* b, int64_t count, Out out) {
  OPSIEVE_DISPATCH(sum_of_exact_lanes)(rules, a, b, count, out);
}

bool product(const Rules& rules, std::span<const In> factors, int64_t count, Out out,
             double* reach) {
  return OPSIEVE_DISPATCH(product_lanes)(rules, factors, count, out, reach);
}

void exact_product(const Rules& rules, std::span<const In> factors, int64_t count, double* values,
                   double* reach) {
  OPSIEVE_DISPATCH(exact_product_lanes)(rules, factors, count, values, reach);
}

void sigmoid(const Rules& rules, In x, int64_t count, Out out) {
  OPSIEVE_DISPATCH(sigmoid_lanes)(rules, x, count, out);
}

void add_terms(const Rules& rules, std::span<const Addend> terms, int64_t count,
               const Tally<double*>& tally, bool is_new) {
  OPSIEVE_DISPATCH(add_terms_lanes)(rules, terms, count, tally, is_new);
}

Tally<double> fold(const Tally<double*>& tally, int64_t count) {
  return OPSIEVE_DISPATCH(fold_lanes)(tally, count);
}

bool total(const Rules& rules, const Tally<double*>& tally, int64_t count, Out out) {
  return OPSIEVE_DISPATCH(total_lanes)(rules, tally, count, out);
}

bool scaled_total(const Rules& rules, const Tally<double*>& tally, int factors,
                  std::span<const In> scales, int64_t count, Out out, double* peak) {
  return OPSIEVE_DISPATCH(scaled_total_lanes)(rules, tally, factors, scales, count, out, peak);
}

RowFacts row_facts(double* row, int64_t count, double* sizes) {
  return OPSIEVE_DISPATCH(row_facts_lanes)(row, count, sizes);
}

double grain(const double* sizes, int64_t count) {
  return OPSIEVE_DISPATCH(grain_lanes)(sizes, count);
}

void dots(std::span<const double* const> rows, std::span<const double* const> columns,
          int64_t count, double* sums) {
  OPSIEVE_DISPATCH(dots_lanes)(rows, columns, count, sums);
}

Agreement compare(const FloatFormat& format, Ties ties, In expected, const double* actual,
                  int64_t count) {
  return OPSIEVE_DISPATCH(compare_lanes)(format, ties, expected, actual, count);
}

}  // namespace opsieve::lanes
#endif
