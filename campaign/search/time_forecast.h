#pragma once

#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/case.h"
#include "core/util/named.h"

namespace opsieve {

// What the time of a case can depend on.
struct CaseSize {
  std::string_view size_class;
  // Of all inputs.
  int64_t elements = 0;
  // Each dimension, with the axes of a group multiplied, and each sum of counts that is an extent.
  Named<double> extents;

  static CaseSize of(const Case& c);
};

// Learns how long one operator's cases take, where that does not go by their elements. A golden
// that loops over T * K in Python, or attention over S * L, can take minutes for a small input.
//
// It assumes that each part of the time grows with a product of at most three extents. No part is
// longer than the whole, so every case bounds what one unit of each product can cost.
class TimeForecast {
 public:
  void record(const CaseSize& size, double seconds);
  // It is high until large products have been seen to be cheap, and seldom far too low. It is 0
  // until a case has been recorded.
  double at_most(const CaseSize& size) const;
  // The same from only those products of which several cases have shown a cost of their own, beyond
  // what any call takes.
  double as_shown(const CaseSize& size) const;
  double fastest() const { return fastest_; }

 private:
  // What is known of one product, from the cases in which it was largest.
  struct Part {
    double most_units = 0;
    int64_t cases = 0;
    // Of the one that was fastest for its units.
    double units = 1;
    double seconds = 0;
  };

  // In the order of `parts_`. A case lacks some extents, and those count as 1.
  std::vector<double> products_of(const CaseSize& size) const;

  std::vector<std::string> names_;
  std::vector<Part> parts_;
  double fastest_ = HUGE_VAL;
};

}  // namespace opsieve
