#include "importing/views.h"

#include <algorithm>
#include <numeric>

#include "core/util/error.h"
#include "core/util/lists.h"

namespace opsieve::importing {

Layout layout_of(const Shape& shape, const Shape& strides, int64_t offset) {
  if (strides.empty() || contains(shape, 0)) return {.offset = offset};
  if (strides.size() != shape.size()) {
    throw InputError("the strides {} do not suit the shape {}", format_shape(strides),
                     format_shape(shape));
  }
  const size_t rank = shape.size();
  Layout layout{Shape(rank), Shape(rank, 1), Shape(rank, 0), offset};
  std::iota(layout.order.begin(), layout.order.end(), 0);
  // The other axes take no room, and stay where they are.
  Shape places;
  for (const int64_t axis : layout.order) {
    if (shape[axis] > 1 && strides[axis] == 0) layout.step[axis] = 0;
    if (shape[axis] > 1 && strides[axis] > 0) places.push_back(axis);
  }
  Shape axes = places;
  std::sort(axes.begin(), axes.end(),
            [&](int64_t a, int64_t b) { return strides[a] > strides[b]; });
  for (size_t i = 0; i < axes.size(); ++i) layout.order[places[i]] = axes[i];
  if (!axes.empty()) layout.step[axes.back()] = strides[axes.back()];
  for (size_t i = 1; i < axes.size(); ++i) {
    const int64_t axis = axes[i];
    const int64_t unit = strides[axis] / layout.step[axis];
    const int64_t width = strides[axes[i - 1]] / unit;
    if (strides[axes[i - 1]] % unit != 0 || width / layout.step[axis] < shape[axis]) {
      throw InputError("no layout of a case has the shape {} and the strides {}",
                       format_shape(shape), format_shape(strides));
    }
    layout.padding[axis] = width - shape[axis] * layout.step[axis];
  }
  if (std::is_sorted(layout.order.begin(), layout.order.end())) layout.order.clear();
  if (layout.step == Shape(rank, 1)) layout.step.clear();
  if (layout.padding == Shape(rank, 0)) layout.padding.clear();
  return layout;
}

}  // namespace opsieve::importing
