#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/tensor.h"

namespace opsieve {

// How a tensor lies in memory, in terms that survive a change of its extents. The default is
// dense. Each list is empty or has an entry for each axis.
struct Layout {
  Shape order;         // the axes from slowest to fastest
  Shape step;          // 2 takes every second element of a wider tensor; 0 broadcasts
  Shape padding;       // unused positions after the end of each axis
  int64_t offset = 0;  // unused elements before the first

  bool operator==(const Layout&) const = default;
};

inline const std::vector<std::string_view> kLayoutKinds = {"dense", "permuted", "sliced", "offset",
                                                           "broadcast"};
// A layout of several kinds is named after the least ordinary.
std::string_view kind_of(const Layout& layout);

// Throws InputError, naming the field, unless the layout suits a tensor of this rank.
void check_layout(const Layout& layout, int rank);
// In elements; a double, since a bad file can overflow any integer.
double storage_size(const Layout& layout, const Shape& shape);
// The shape with each broadcast axis cut to one element.
Shape stored_shape(const Layout& layout, const Shape& shape);
// Lays out dense `values` of the stored shape. The gaps hold `poison`.
Tensor lay_out(const Tensor& values, const Layout& layout, const Shape& shape, uint8_t poison);

}  // namespace opsieve
