#pragma once

#include <vector>

#include "core/call.h"
#include "reference/bounds/bounded.h"
#include "reference/bounds/profile.h"

namespace opsieve::traced {

// The elements of an output whose derived intervals are too wide to tell much. None if they are
// too few to be worth an estimate.
std::vector<size_t> wide_elements(const std::vector<Number>& derived, DType dtype,
                                  const Profile& profile);

// The second oracle, for one output. Where the derived intervals are too wide to tell anything,
// it allows a wide multiple of the spread of some samples (sample.h) around the first of them.
class Estimate {
 public:
  explicit Estimate(const std::vector<size_t>& wide);

  // False once no element is left that an estimate could narrow.
  bool is_open() const { return !elements_.empty(); }
  // The output as one more sample has it.
  void add(const std::vector<Number>& sample);
  // Narrows the derived intervals, and flags those as estimated.
  void narrow(std::vector<Number>& derived, const Profile& profile) const;

 private:
  struct Element {
    size_t index;
    double centre = 0;
    double spread = 0;
  };

  std::vector<Element> elements_;
  // The size of an ordinary element of the first sample. Negative until then.
  double typical_ = -1;
};

}  // namespace opsieve::traced
