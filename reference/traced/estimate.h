#pragma once

#include <vector>

#include "core/call.h"
#include "reference/bounds/bounded.h"
#include "reference/bounds/profile.h"

namespace opsieve::traced {

// The second oracle, for one output. Where the derived intervals are too wide to tell anything,
// it allows a wide multiple of the spread of some samples (sample.h) around the first of them.
class Estimate {
 public:
  // Finds the elements that need an estimate. `derived` must outlive this.
  Estimate(std::vector<Number>& derived, DType dtype);

  // False once no element is left that an estimate could narrow.
  bool is_open() const { return !elements_.empty(); }
  // The output as one more sample has it.
  void add(const std::vector<Number>& sample);
  // Narrows the derived intervals, and flags those as estimated.
  void apply(const Profile& profile);

 private:
  struct Element {
    size_t index;
    double centre = 0;
    double spread = 0;
  };

  std::vector<Number>* derived_;
  std::vector<Element> elements_;
  // The size of an ordinary element of the first sample. Negative until then.
  double typical_ = -1;
};

}  // namespace opsieve::traced
