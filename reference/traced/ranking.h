#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "reference/bounds/bounded.h"

namespace opsieve::traced {

// Which ranks of each row a sort gives, and in what order. NaN is the greatest value.
struct SortOrder {
  int64_t first = 0;
  int64_t count = 1;
  bool is_descending = true;
  // Equal values keep their order.
  bool is_stable = false;
  // As for topk with sorted=False: a kernel may list the chosen elements in any order.
  bool is_unsorted = false;
};

// The kernel did not say which element it chose.
inline constexpr int64_t kNoClaim = INT64_MIN;

// One row in order, as far as its intervals and the kernel's own choices decide that.
struct Ranking {
  // The elements that a rank may name are pool[begin] to pool[begin + size - 1]. The ranks that
  // share them each have another offset, so turning all offsets together keeps them distinct.
  struct Options {
    int32_t begin = 0;
    int32_t size = 1;
    int32_t offset = 0;
  };

  std::vector<int32_t> pool;
  // These have one entry for each rank that the sort gives.
  std::vector<Options> options;
  std::vector<Number> values;
};

// `claims` is empty, or has for each rank the element that the kernel named. A claim that is legal
// together with the earlier ones settles its rank. Any other is replaced by an element that is.
Ranking rank(std::span<const Number> row, const SortOrder& order, std::span<const int64_t> claims);

}  // namespace opsieve::traced
