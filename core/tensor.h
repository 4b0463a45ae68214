#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/dtype.h"
#include "core/util/lists.h"
#include "core/util/small_vector.h"

namespace opsieve {

// Also strides and coordinates. A small case copies hundreds of them.
using Shape = SmallVector<int64_t, 6>;

// Of a case's tensors. Operators document up to 8.
inline constexpr int kMaxRank = 12;

int64_t element_count(const Shape& shape);
Shape dense_strides(const Shape& shape);
Shape coordinates_of(int64_t flat_index, const Shape& shape);
// The last `count` extents dropped.
Shape leading(const Shape& shape, int count = 1);
// As "[2, 3]".
std::string format_shape(const Shape& shape);

// A strided view of shared storage, as in PyTorch. Copying one copies no elements. Strides and
// the offset count elements, and are never negative. A negative axis counts from the last.
struct Tensor {
  DType dtype = DType::f32;
  Shape shape;
  Shape strides;
  int64_t offset = 0;
  std::shared_ptr<std::byte> storage;
  int64_t storage_bytes = 0;

  // Dense, aligned to 64 bytes and uninitialised.
  static Tensor empty(DType dtype, const Shape& shape);
  // Dense, from values in row-major order, each rounded to the dtype.
  static Tensor of(DType dtype, const Shape& shape, const std::vector<double>& values);

  int rank() const { return static_cast<int>(shape.size()); }
  int64_t size(int axis) const { return shape[axis_index(axis)]; }
  int64_t count() const { return element_count(shape); }
  std::byte* data() const { return storage.get() + offset * size_of(dtype); }
  bool is_dense() const;
  bool overlaps_itself() const;

  Tensor slice(int axis, int64_t begin, int64_t length) const;
  Tensor select(int axis, int64_t index) const;
  // Splits one axis into several whose extents multiply to its own.
  Tensor unflatten(int axis, const Shape& extents) const;
  Tensor move_axis(int from, int to) const;
  // Broadcasts, aligning the last axes.
  Tensor expand(const Shape& to) const;

  // These copy only if they must.
  Tensor dense() const;
  Tensor reshape(const Shape& to) const;
  Tensor to(DType other) const;
  // The same view of a copy of the whole storage, gaps included.
  Tensor clone() const;

  // Elements are numbered in row-major order, whatever the strides.
  int64_t storage_index(int64_t flat_index) const;
  std::byte* address(int64_t flat_index) const;
  double at(int64_t flat_index) const { return decode(dtype, address(flat_index)); }
  void read(int64_t begin, std::span<double> values) const;
  std::vector<double> values() const;
  // From a tensor of the same shape and dtype.
  void copy_from(const Tensor& source) const;

 private:
  size_t axis_index(int axis) const { return axis < 0 ? axis + rank() : axis; }
};

// Same dtype, shape and element bits.
bool identical(const Tensor& a, const Tensor& b);

// Walks a view's elements in row-major order, as few evenly strided runs as it can.
class Runs {
 public:
  explicit Runs(const Tensor& tensor) : Runs(tensor.shape, tensor.strides, tensor.offset) {}
  Runs(const Shape& shape, const Shape& strides, int64_t offset);

  // Calls visit(first storage index, stride, length, elements visited before).
  template <class Visit>
  void each(int64_t begin, int64_t count, Visit visit) const {
    if (count <= 0) return;
    std::array<int64_t, kCapacity> at{};
    int64_t index = offset_;
    for (int axis = 0; axis < rank_ && begin > 0; ++axis) {
      at[axis] = begin % extents_[axis];
      begin /= extents_[axis];
      index += at[axis] * strides_[axis];
    }
    for (int64_t done = 0;;) {
      const int64_t length = std::min(count - done, extents_[0] - at[0]);
      visit(index, strides_[0], length, done);
      done += length;
      if (done == count) return;
      for (int axis = 0; axis == 0 || at[axis] == extents_[axis]; ++axis) {
        index += strides_[axis + 1] - at[axis] * strides_[axis];
        at[axis] = 0;
        ++at[axis + 1];
      }
    }
  }

 private:
  // Views may split the axes of a tensor of the highest rank.
  static constexpr int kCapacity = kMaxRank + 4;

  // The fastest axis first.
  std::array<int64_t, kCapacity> extents_{1};
  std::array<int64_t, kCapacity> strides_{1};
  int rank_ = 0;
  int64_t offset_;
};

}  // namespace opsieve
