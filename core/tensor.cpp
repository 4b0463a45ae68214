#include "core/tensor.h"

#include <fmt/ranges.h>
#include <sanitizer/asan_interface.h>

#include <bit>
#include <cassert>
#include <cstring>
#include <memory>
#include <numeric>

namespace opsieve {
namespace {

// Aligned here, since glibc's aligned blocks bypass its caches and seldom fit a freed one.
std::shared_ptr<std::byte> allocate(int64_t bytes) {
  constexpr uintptr_t kAlignment = 64;
  auto owner = std::make_shared_for_overwrite<std::byte[]>(bytes + kAlignment);
  const uintptr_t skipped = -reinterpret_cast<uintptr_t>(owner.get()) % kAlignment;
  std::byte* const start = owner.get() + skipped;
  ASAN_POISON_MEMORY_REGION(start + bytes, kAlignment - skipped);
  return {std::move(owner), start};
}

template <class Decode>
void read_with(const Tensor& tensor, int64_t begin, std::span<double> values, Decode decode_at) {
  Runs(tensor).each(begin, std::ssize(values),
                    [&](int64_t index, int64_t stride, int64_t length, int64_t done) {
                      for (int64_t i = 0; i < length; ++i) {
                        values[done + i] = decode_at(index + i * stride);
                      }
                    });
}

// Every value of a type of one or two bytes, by its bits. Each fits a float.
template <class Bits>
std::vector<float> decoding_table(DType dtype) {
  std::vector<float> table(size_t{1} << (8 * sizeof(Bits)));
  for (size_t i = 0; i < table.size(); ++i) {
    const auto bits = static_cast<Bits>(i);
    table[i] = static_cast<float>(decode(dtype, reinterpret_cast<const std::byte*>(&bits)));
  }
  return table;
}

const std::vector<float>& byte_table(DType dtype) {
  static const auto kTables = transformed(all_dtypes(), [](DType each) {
    return size_of(each) == 1 ? decoding_table<uint8_t>(each) : std::vector<float>();
  });
  return kTables[static_cast<size_t>(dtype)];
}

template <class Bits>
void copy_elements(const Tensor& from, const Tensor& to) {
  const auto* source = reinterpret_cast<const Bits*>(from.storage.get());
  auto* target = reinterpret_cast<Bits*>(to.storage.get());
  const Runs source_runs(from);
  Runs(to).each(0, to.count(), [&](int64_t index, int64_t step, int64_t length, int64_t done) {
    source_runs.each(done, length, [&](int64_t first, int64_t stride, int64_t part, int64_t at) {
      Bits* out = target + index + at * step;
      if (step == 1 && stride == 1) {
        std::memmove(out, source + first, part * sizeof(Bits));
      } else {
        for (int64_t i = 0; i < part; ++i) out[i * step] = source[first + i * stride];
      }
    });
  });
}

}  // namespace

int64_t element_count(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

Shape dense_strides(const Shape& shape) {
  Shape strides(shape.size());
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride *= std::max<int64_t>(shape[axis], 1);
  }
  return strides;
}

Shape coordinates_of(int64_t flat_index, const Shape& shape) {
  Shape coordinates(shape.size());
  for (size_t axis = shape.size(); axis-- > 0;) {
    coordinates[axis] = flat_index % shape[axis];
    flat_index /= shape[axis];
  }
  return coordinates;
}

Shape leading(const Shape& shape, int count) {
  return {shape.begin(), shape.end() - std::min<int64_t>(count, std::ssize(shape))};
}

std::string format_shape(const Shape& shape) { return fmt::format("{}", shape); }

Tensor Tensor::empty(DType dtype, const Shape& shape) {
  const int64_t bytes = element_count(shape) * size_of(dtype);
  return {dtype, shape, dense_strides(shape), 0, allocate(bytes), bytes};
}

Tensor Tensor::of(DType dtype, const Shape& shape, const std::vector<double>& values) {
  Tensor tensor = empty(dtype, shape);
  assert(tensor.count() == std::ssize(values));
  std::byte* element = tensor.data();
  for (const double value : values) {
    encode(dtype, value, element);
    element += size_of(dtype);
  }
  return tensor;
}

bool Tensor::is_dense() const {
  int64_t stride = 1;
  for (int axis = rank(); axis-- > 0;) {
    if (shape[axis] != 1 && strides[axis] != stride) return count() == 0;
    stride *= shape[axis];
  }
  return true;
}

bool Tensor::overlaps_itself() const {
  for (int axis = 0; axis < rank(); ++axis) {
    if (shape[axis] > 1 && strides[axis] == 0) return count() > 0;
  }
  return false;
}

Tensor Tensor::slice(int axis, int64_t begin, int64_t length) const {
  assert(begin >= 0 && length >= 0 && begin + length <= size(axis));
  Tensor view = *this;
  view.shape[axis_index(axis)] = length;
  if (view.count() > 0) view.offset += begin * strides[axis_index(axis)];
  return view;
}

Tensor Tensor::select(int axis, int64_t index) const {
  return slice(axis, index, 1).unflatten(axis, {});
}

Tensor Tensor::unflatten(int axis, const Shape& extents) const {
  assert(element_count(extents) == size(axis));
  const auto at = static_cast<ptrdiff_t>(axis_index(axis));
  Shape steps = dense_strides(extents);
  for (int64_t& step : steps) step *= strides[at];
  Tensor view = *this;
  view.shape.insert(view.shape.erase(view.shape.begin() + at), extents.begin(), extents.end());
  view.strides.insert(view.strides.erase(view.strides.begin() + at), steps.begin(), steps.end());
  return view;
}

Tensor Tensor::move_axis(int from, int to) const {
  Tensor view = *this;
  for (Shape* list : {&view.shape, &view.strides}) {
    const int64_t moved = (*list)[axis_index(from)];
    list->erase(list->begin() + static_cast<ptrdiff_t>(axis_index(from)));
    list->insert(list->begin() + static_cast<ptrdiff_t>(axis_index(to)), moved);
  }
  return view;
}

Tensor Tensor::expand(const Shape& to) const {
  assert(to.size() >= shape.size());
  Tensor view = *this;
  view.shape = to;
  view.strides.assign(to.size(), 0);
  const size_t added = to.size() - shape.size();
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    assert(shape[axis] == 1 || shape[axis] == to[added + axis]);
    if (shape[axis] != 1) view.strides[added + axis] = strides[axis];
  }
  return view;
}

Tensor Tensor::dense() const {
  if (is_dense()) return *this;
  Tensor copy = empty(dtype, shape);
  copy.copy_from(*this);
  return copy;
}

Tensor Tensor::reshape(const Shape& to) const {
  assert(element_count(to) == count());
  Tensor view = dense();
  view.shape = to;
  view.strides = dense_strides(to);
  return view;
}

Tensor Tensor::to(DType other) const { return other == dtype ? *this : of(other, shape, values()); }

Tensor Tensor::clone() const {
  Tensor copy = *this;
  copy.storage = allocate(storage_bytes);
  if (storage_bytes > 0) std::memcpy(copy.storage.get(), storage.get(), storage_bytes);
  return copy;
}

int64_t Tensor::storage_index(int64_t flat_index) const {
  int64_t index = offset;
  for (int axis = rank(); axis-- > 0;) {
    index += flat_index % shape[axis] * strides[axis];
    flat_index /= shape[axis];
  }
  return index;
}

std::byte* Tensor::address(int64_t flat_index) const {
  return storage.get() + storage_index(flat_index) * size_of(dtype);
}

void Tensor::read(int64_t begin, std::span<double> values) const {
  const std::byte* base = storage.get();
  if (dtype == DType::f32) {
    const auto* numbers = reinterpret_cast<const float*>(base);
    read_with(*this, begin, values, [&](int64_t i) { return numbers[i]; });
  } else if (dtype == DType::bf16) {
    const auto* bits = reinterpret_cast<const uint16_t*>(base);
    read_with(*this, begin, values,
              [&](int64_t i) { return std::bit_cast<float>(uint32_t{bits[i]} << 16); });
  } else if (dtype == DType::f16) {
    static const std::vector<float> kTable = decoding_table<uint16_t>(DType::f16);
    const auto* bits = reinterpret_cast<const uint16_t*>(base);
    read_with(*this, begin, values, [&](int64_t i) { return kTable[bits[i]]; });
  } else if (size_of(dtype) == 1) {
    const std::vector<float>& table = byte_table(dtype);
    read_with(*this, begin, values, [&](int64_t i) { return table[static_cast<size_t>(base[i])]; });
  } else {
    const int64_t bytes = size_of(dtype);
    read_with(*this, begin, values, [&](int64_t i) { return decode(dtype, base + i * bytes); });
  }
}

std::vector<double> Tensor::values() const {
  std::vector<double> result(count());
  read(0, result);
  return result;
}

void Tensor::copy_from(const Tensor& source) const {
  assert(source.dtype == dtype && source.shape == shape);
  switch (size_of(dtype)) {
    case 1: copy_elements<uint8_t>(source, *this); break;
    case 2: copy_elements<uint16_t>(source, *this); break;
    case 4: copy_elements<uint32_t>(source, *this); break;
    default: copy_elements<uint64_t>(source, *this);
  }
}

bool identical(const Tensor& a, const Tensor& b) {
  if (a.dtype != b.dtype || a.shape != b.shape) return false;
  return a.count() == 0 ||
         std::memcmp(a.dense().data(), b.dense().data(), a.count() * size_of(a.dtype)) == 0;
}

Runs::Runs(const Shape& shape, const Shape& strides, int64_t offset) : offset_(offset) {
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] == 1) continue;
    if (rank_ > 0 && strides[axis] == strides_[rank_ - 1] * extents_[rank_ - 1]) {
      extents_[rank_ - 1] *= shape[axis];
    } else {
      assert(rank_ < kCapacity);
      extents_[rank_] = shape[axis];
      strides_[rank_++] = strides[axis];
    }
  }
}

}  // namespace opsieve
