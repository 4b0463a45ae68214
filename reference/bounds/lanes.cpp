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

HWY_EXPORT(widen_lanes);
std::optional<Exactness> widen(DType dtype, const std::byte* elements, int64_t count,
                               double* values) {
  return HWY_DYNAMIC_DISPATCH(widen_lanes)(dtype, elements, count, values);
}

HWY_EXPORT(negate_lanes);
void negate(const double* values, int64_t count, double* negated) {
  HWY_DYNAMIC_DISPATCH(negate_lanes)(values, count, negated);
}

HWY_EXPORT(clamp_lanes);
void clamp(const double* values, double low, double high, int64_t count, double* clamped) {
  HWY_DYNAMIC_DISPATCH(clamp_lanes)(values, low, high, count, clamped);
}

HWY_EXPORT(between_lanes);
Mask between(const double* values, double low, double high, int64_t count) {
  return HWY_DYNAMIC_DISPATCH(between_lanes)(values, low, high, count);
}

HWY_EXPORT(sum_lanes);
bool sum(const Rules& rules, std::span<const In> terms, int64_t count, Out out) {
  return HWY_DYNAMIC_DISPATCH(sum_lanes)(rules, terms, count, out);
}

HWY_EXPORT(sum_of_exact_lanes);
void sum_of_exact(const Rules& rules, const double* a, const double* b, int64_t count, Out out) {
  HWY_DYNAMIC_DISPATCH(sum_of_exact_lanes)(rules, a, b, count, out);
}

HWY_EXPORT(product_lanes);
bool product(const Rules& rules, std::span<const In> factors, int64_t count, Out out,
             double* reach) {
  return HWY_DYNAMIC_DISPATCH(product_lanes)(rules, factors, count, out, reach);
}

HWY_EXPORT(exact_product_lanes);
void exact_product(const Rules& rules, std::span<const In> factors, int64_t count, double* values,
                   double* reach) {
  HWY_DYNAMIC_DISPATCH(exact_product_lanes)(rules, factors, count, values, reach);
}

HWY_EXPORT(sigmoid_lanes);
void sigmoid(const Rules& rules, In x, int64_t count, Out out) {
  HWY_DYNAMIC_DISPATCH(sigmoid_lanes)(rules, x, count, out);
}

HWY_EXPORT(add_terms_lanes);
void add_terms(const Rules& rules, std::span<const Addend> terms, int64_t count,
               const Tally<double*>& tally, bool is_new) {
  HWY_DYNAMIC_DISPATCH(add_terms_lanes)(rules, terms, count, tally, is_new);
}

HWY_EXPORT(fold_lanes);
Tally<double> fold(const Tally<double*>& tally, int64_t count) {
  return HWY_DYNAMIC_DISPATCH(fold_lanes)(tally, count);
}

HWY_EXPORT(total_lanes);
bool total(const Rules& rules, const Tally<double*>& tally, int64_t count, Out out) {
  return HWY_DYNAMIC_DISPATCH(total_lanes)(rules, tally, count, out);
}

HWY_EXPORT(scaled_total_lanes);
bool scaled_total(const Rules& rules, const Tally<double*>& tally, int factors,
                  std::span<const In> scales, int64_t count, Out out, double* peak) {
  return HWY_DYNAMIC_DISPATCH(scaled_total_lanes)(rules, tally, factors, scales, count, out, peak);
}

HWY_EXPORT(survey_lanes);
RowFacts observe_larger_cases(double* row, int64_t count, double* sizes) {
  return HWY_DYNAMIC_DISPATCH(survey_lanes)(row, count, sizes);
}

HWY_EXPORT(grain_lanes);
double grain(const double* sizes, int64_t count) {
  return HWY_DYNAMIC_DISPATCH(grain_lanes)(sizes, count);
}

HWY_EXPORT(dots_lanes);
void dots(std::span<const double* const> rows, std::span<const double* const> columns,
          int64_t count, double* sums) {
  HWY_DYNAMIC_DISPATCH(dots_lanes)(rows, columns, count, sums);
}

HWY_EXPORT(compare_lanes);
Agreement compare(const FloatFormat& format, Ties ties, In expected, const double* actual,
                  int64_t count) {
  return HWY_DYNAMIC_DISPATCH(compare_lanes)(format, ties, expected, actual, count);
}

}  // namespace opsieve::lanes
#endif
