#include "core/layout.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "core/util/error.h"
#include "core/util/lists.h"

namespace opsieve {
namespace {

int64_t entry(const Shape& list, size_t axis, int64_t otherwise) {
  return list.empty() ? otherwise : list[axis];
}

// How many positions an axis takes up in the tensor that it is cut from.
template <class Number>
Number width_of(const Layout& layout, const Shape& shape, size_t axis) {
  const Number used = static_cast<Number>(shape[axis]) * entry(layout.step, axis, 1);
  return std::max<Number>(used, 1) + entry(layout.padding, axis, 0);
}

bool any_above(const Shape& list, int64_t limit) {
  return std::ranges::any_of(list, [&](int64_t value) { return value > limit; });
}

}  // namespace

std::string_view kind_of(const Layout& layout) {
  if (contains(layout.step, 0)) return "broadcast";
  if (any_above(layout.step, 1) || any_above(layout.padding, 0)) return "sliced";
  if (!std::ranges::is_sorted(layout.order)) return "permuted";
  return layout.offset > 0 ? "offset" : "dense";
}

void check_layout(const Layout& layout, int rank) {
  const auto check_list = [&](std::string_view field, const Shape& list) {
    if (!list.empty() && std::ssize(list) != rank) {
      throw InputError("{}: has {} entries, but the tensor has {} axes", field, list.size(), rank);
    }
    if (!list.empty() && *std::min_element(list.begin(), list.end()) < 0) {
      throw InputError("{}: has a negative entry", field);
    }
  };
  check_list("order", layout.order);
  check_list("step", layout.step);
  check_list("padding", layout.padding);
  Shape axes(layout.order.size());
  std::iota(axes.begin(), axes.end(), 0);
  if (!std::is_permutation(axes.begin(), axes.end(), layout.order.begin())) {
    throw InputError("order: must list each axis from 0 to {} once", rank - 1);
  }
  if (layout.offset < 0) throw InputError("offset: is negative");
}

double storage_size(const Layout& layout, const Shape& shape) {
  double size = 1;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    size *= std::max(width_of<double>(layout, shape, axis),
                     static_cast<double>(entry(layout.step, axis, 1)));
  }
  return size + static_cast<double>(layout.offset);
}

Shape stored_shape(const Layout& layout, const Shape& shape) {
  Shape stored = shape;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (entry(layout.step, axis, 1) == 0) stored[axis] = std::min<int64_t>(shape[axis], 1);
  }
  return stored;
}

Tensor lay_out(const Tensor& values, const Layout& layout, const Shape& shape, uint8_t poison) {
  if (layout == Layout()) return values;
  Shape strides(shape.size());
  int64_t size = 1;
  for (size_t position = shape.size(); position-- > 0;) {
    const size_t axis = entry(layout.order, position, static_cast<int64_t>(position));
    strides[axis] = size * entry(layout.step, axis, 1);
    size *= width_of<int64_t>(layout, shape, axis);
  }
  Tensor tensor = Tensor::empty(values.dtype, {layout.offset + size});
  std::memset(tensor.data(), poison, tensor.storage_bytes);
  tensor.shape = values.shape;
  tensor.strides = strides;
  tensor.offset = layout.offset;
  tensor.copy_from(values);
  tensor.shape = shape;
  return tensor;
}

}  // namespace opsieve
