#pragma once

#include <cstdint>
#include <string_view>

#include "core/dtype.h"
#include "core/util/named.h"

namespace opsieve {

// From the most lenient. A rule's answer for a case is the last among its outputs'.
enum class ToleranceResult : uint8_t { passes, depends, fails };

std::string_view name_of(ToleranceResult leniency);

// The vendor's rules for comparing one output with a golden, as docs/reference/reports.md states
// them. They decide no verdict: a finding only says what they would have made of it.
class VendorTolerances {
 public:
  explicit VendorTolerances(DType dtype);

  // `exact` is in higher precision than the output.
  void add(double actual, double exact);
  Named<ToleranceResult> answers() const;

 private:
  struct Limits {
    double rtol;
    double atol;
    double cap;
    double mean_relative;
    // The double benchmark judges smaller values by their absolute error.
    double small_value;
    double small_error;
  };

  struct Errors {
    int64_t count = 0;
    double most_relative = 0;
    double sum_of_relative = 0;
    double sum_of_squares = 0;

    void add(double value, double exact);
    double mean_relative() const;
    double root_mean_square() const;
  };

  // One side of the double benchmark.
  struct Side {
    Errors on_large;
    int64_t off_on_small = 0;
  };

  static Limits limits_of(DType dtype);
  void add_to_rtol_equal(double actual, double golden);
  void add_to_side(Side& side, double value, double exact) const;
  bool passes_rtol_equal() const;
  ToleranceResult double_benchmark() const;

  DType dtype_;
  Limits limits_;
  double isclose_tolerance_;
  int64_t count_ = 0;
  // Unequal integers, or a non-finite value against anything but itself.
  int64_t mismatches_ = 0;

  bool breaks_rtol_equal_ = false;
  int64_t absolutely_off_ = 0;
  int64_t relatively_off_ = 0;

  int64_t outside_mixed_ = 0;
  double most_error_ = 0;
  Errors errors_;
  int64_t not_close_ = 0;

  Side own_;
  // No benchmark of this dtype can do better than the correctly rounded result.
  Side best_;
};

}  // namespace opsieve
