#pragma once

#include <span>
#include <vector>

#include "reference/bounds/bounded.h"
#include "reference/bounds/profile.h"

namespace opsieve {

// The softmax of one row. It may be computed online, in tiles of any size and in any order.
struct Softmax {
  std::vector<Number> shares;
  // The same, as the weights of a sum that a kernel may divide last. Each then has its own error,
  // and all of them have one more relative error in common, which is the denominator's.
  std::vector<Number> weights;
  double common_error = 0;
};

// Where a kernel computes the scores itself, it may fold log2(e) into their scale.
Softmax softmax_of(const Profile& profile, std::span<const Number> scores, bool are_computed);

}  // namespace opsieve
