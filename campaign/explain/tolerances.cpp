#include "campaign/explain/tolerances.h"

#include <algorithm>
#include <cmath>

namespace opsieve {
namespace {

ToleranceResult passes_if(bool holds) {
  return holds ? ToleranceResult::passes : ToleranceResult::fails;
}

double rtol_equal_precision(DType dtype) { return dtype == DType::f16 ? 1e-3 : 1e-4; }

// As subtraction in the tensor's own dtype leaves it.
double difference_in(DType dtype, double a, double b) {
  if (!is_integer(dtype)) return round_to(dtype, a - b);
  const double span = highest_of(dtype) - lowest_of(dtype) + 1;
  return a - b > highest_of(dtype) ? a - b - span : a - b < lowest_of(dtype) ? a - b + span : a - b;
}

}  // namespace

std::string_view name_of(ToleranceResult leniency) {
  if (leniency == ToleranceResult::passes) return "passes";
  return leniency == ToleranceResult::fails ? "fails" : "depends";
}

VendorTolerances::Limits VendorTolerances::limits_of(DType dtype) {
  switch (dtype) {
    case DType::f16: return {0x1p-9, 0x1p-9, 0.1, 0x1p-10, 0x1p-11, 0x1p-16};
    case DType::bf16: return {0x1p-6, 0x1p-6, 1, 0x1p-7, 0x1p-8, 0x1p-16};
    case DType::e4m3fn: return {0x1p-2, 0x1p-4, 4, 0x1p-3, 0x1p-14, 0x1p-30};
    case DType::e5m2: return {0x1p-1, 0x1p-3, 8, 0x1p-2, 0x1p-14, 0x1p-30};
    default: return {0x1p-10, 0x1p-16, 0.01, 0x1p-13, 0x1p-14, 0x1p-30};
  }
}

VendorTolerances::VendorTolerances(DType dtype)
    : dtype_(dtype),
      limits_(limits_of(dtype)),
      isclose_tolerance_(dtype == DType::f16 || dtype == DType::bf16 ? 1e-3 : 1e-4) {}

void VendorTolerances::Errors::add(double value, double exact) {
  const double error = std::abs(value - exact);
  const double relative = error / (std::abs(exact) + 1e-7);
  ++count;
  most_relative = std::max(most_relative, relative);
  sum_of_relative += relative;
  sum_of_squares += error * error;
}

double VendorTolerances::Errors::mean_relative() const {
  return sum_of_relative / std::max<int64_t>(count, 1);
}

double VendorTolerances::Errors::root_mean_square() const {
  return std::sqrt(sum_of_squares / std::max<int64_t>(count, 1));
}

void VendorTolerances::add(double actual, double exact) {
  ++count_;
  const double golden = round_to(dtype_, exact);
  add_to_rtol_equal(actual, golden);
  if (is_integer(dtype_) || !std::isfinite(actual) || !std::isfinite(golden)) {
    if (actual == golden || (std::isnan(actual) && std::isnan(golden))) return;
    ++mismatches_;
    ++not_close_;
    return;
  }
  const double error = std::abs(actual - exact);
  if (error > limits_.atol + limits_.rtol * std::abs(exact)) ++outside_mixed_;
  most_error_ = std::max(most_error_, error);
  errors_.add(actual, exact);
  // Its tolerance is less than bf16's own rounding, so it can only be meant for a rounded golden.
  if (std::abs(actual - golden) > 1e-8 + isclose_tolerance_ * std::abs(golden)) ++not_close_;
  add_to_side(own_, actual, exact);
  add_to_side(best_, golden, exact);
}

void VendorTolerances::add_to_rtol_equal(double actual, double golden) {
  if (dtype_ == DType::bf16 || dtype_ == DType::boolean) {
    const bool is_near =
        std::isfinite(golden) && std::abs(actual - golden) <= 1e-3 + 1e-3 * std::abs(golden);
    breaks_rtol_equal_ |= actual != golden && !is_near;
    return;
  }
  breaks_rtol_equal_ |= std::isnan(actual) != std::isnan(golden);
  const double precision = rtol_equal_precision(dtype_);
  const double error = std::isnan(actual) ? 0 : std::abs(difference_in(dtype_, actual, golden));
  const double size =
      std::max(std::abs(actual), std::abs(golden)) + (dtype_ == DType::f16 ? 6e-8 : 1e-9);
  if (!(error <= precision)) ++absolutely_off_;
  if (!(error / size <= precision)) ++relatively_off_;
}

void VendorTolerances::add_to_side(Side& side, double value, double exact) const {
  if (std::abs(exact) >= limits_.small_value) {
    side.on_large.add(value, exact);
  } else if (std::abs(value - exact) > limits_.small_error) {
    ++side.off_on_small;
  }
}

bool VendorTolerances::passes_rtol_equal() const {
  const double allowance = count_ * rtol_equal_precision(dtype_);
  return !breaks_rtol_equal_ && !(absolutely_off_ > allowance && relatively_off_ > allowance);
}

// At level L1. What passes against the best benchmark passes against any.
ToleranceResult VendorTolerances::double_benchmark() const {
  const auto is_within = [&](double factor, double own, double best) {
    return own <= factor * std::max(best, limits_.small_value);
  };
  const Errors& own = own_.on_large;
  const Errors& best = best_.on_large;
  // A NaN or an infinity that the golden lacks passes if the benchmark gives the same.
  if (mismatches_ > 0)
    return is_integer(dtype_) ? ToleranceResult::fails : ToleranceResult::depends;
  const bool passes = is_within(5, own.most_relative, best.most_relative) &&
                      is_within(1.5, own.mean_relative(), best.mean_relative()) &&
                      is_within(1.5, own.root_mean_square(), best.root_mean_square()) &&
                      own_.off_on_small <= 2 * std::max<int64_t>(best_.off_on_small, 1);
  return passes ? ToleranceResult::passes : ToleranceResult::depends;
}

Named<ToleranceResult> VendorTolerances::answers() const {
  const bool matches = mismatches_ == 0;
  return {
      {"assertRtolEqual", passes_if(passes_rtol_equal())},
      {"mixed tolerance",
       passes_if(matches && 100 * outside_mixed_ <= count_ && most_error_ <= limits_.cap)},
      {"MERE/MARE", passes_if(matches && errors_.mean_relative() < limits_.mean_relative &&
                              errors_.most_relative < 10 * limits_.mean_relative)},
      {"isclose", passes_if(not_close_ <= isclose_tolerance_ * count_)},
      {"double benchmark", double_benchmark()},
  };
}

}  // namespace opsieve
