#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "campaign/explain/tolerances.h"
#include "campaign/triage/probe.h"

namespace opsieve {

// The most error of each class, in units in the last place. One more class holds the larger errors,
// and the last holds an infinity or a NaN against anything but itself.
inline constexpr std::array<double, 6> kErrorClassLimits = {0.5, 1, 2, 4, 16, 256};
inline constexpr size_t kErrorClasses = kErrorClassLimits.size() + 2;
// A cell of a map with no wrong element. Any other is the digit of its worst class.
inline constexpr char kRightCell = '.';

// How wrong one output is, and where.
struct ErrorMap {
  std::string output;
  DType dtype = DType::f32;
  Shape shape;
  // Of the worst finite wrong element: from the exact result, and from the nearest allowed value.
  double most_ulps = 0;
  double most_ulps_outside = 0;
  // The elements of each class.
  std::array<int64_t, kErrorClasses> right{};
  std::array<int64_t, kErrorClasses> wrong{};
  // A column is an index along the last axis longer than 1, and a row is all the other indices.
  int64_t rows_per_cell = 1;
  int64_t columns_per_cell = 1;
  std::vector<std::string> cells;

  int64_t columns() const;
  int64_t rows() const;
  int64_t wrong_elements() const;
};

// One failing answer, in numbers.
struct Measurement {
  int64_t input_elements = 0;
  // By rule, what the vendor's tolerances make of all the outputs.
  Named<ToleranceResult> tolerances;
  // If the failure is one of wrong elements.
  std::optional<ErrorMap> errors;
};

// Makes the call again. Empty if the case has no meaning or is too large, or no answer came, or the
// wrong elements did not come again.
std::optional<Measurement> measure(const Judge& judge, const Case& c, const Failure& failure,
                                   const Circumstances& circumstances);

}  // namespace opsieve
