// Namespace gert: shapes, tensors and attributes, as a tiling function sees them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <vector>

#include "graph_types.h"

namespace gert {

class Shape {
 public:
  static constexpr size_t kMaxDimNum = 25;
  static constexpr int64_t kInvalidDimValue = std::numeric_limits<int64_t>::min();

  Shape() = default;
  Shape(std::initializer_list<int64_t> dims) {
    for (const int64_t dim : dims) AppendDim(dim);
  }

  size_t GetDimNum() const { return rank_; }
  void SetDimNum(size_t rank) { rank_ = rank; }
  bool IsScalar() const { return rank_ == 0; }
  void SetScalar() { rank_ = 0; }
  int64_t GetDim(size_t axis) const { return axis < kMaxDimNum ? dims_[axis] : kInvalidDimValue; }
  void SetDim(size_t axis, int64_t dim) {
    if (axis < kMaxDimNum) dims_[axis] = dim;
  }
  const int64_t& operator[](size_t axis) const { return dims_[axis]; }
  int64_t& operator[](size_t axis) { return dims_[axis]; }
  Shape& AppendDim(int64_t dim) {
    if (rank_ < kMaxDimNum) dims_[rank_++] = dim;
    return *this;
  }
  int64_t GetShapeSize() const {
    int64_t size = 1;
    for (size_t axis = 0; axis < rank_; ++axis) {
      if (__builtin_mul_overflow(size, dims_[axis], &size)) return kInvalidDimValue;
    }
    return size;
  }
  bool operator==(const Shape& other) const {
    return rank_ == other.rank_ && std::equal(dims_, dims_ + rank_, other.dims_);
  }
  bool operator!=(const Shape& other) const { return !(*this == other); }

 private:
  size_t rank_ = 0;
  int64_t dims_[kMaxDimNum] = {};
};

struct Stride : Shape {
  using Shape::Shape;
  int64_t GetStride(size_t axis) const { return GetDim(axis); }
  void SetStride(size_t axis, int64_t stride) { SetDim(axis, stride); }
  Stride& AppendStride(int64_t stride) { return static_cast<Stride&>(AppendDim(stride)); }
};

class StorageShape {
 public:
  StorageShape() = default;
  StorageShape(std::initializer_list<int64_t> origin, std::initializer_list<int64_t> storage)
      : origin_(origin), storage_(storage) {}

  const Shape& GetShape() const { return origin_; }
  const Shape& GetOriginShape() const { return origin_; }
  const Shape& GetStorageShape() const { return storage_; }
  Shape& MutableShape() { return origin_; }
  Shape& MutableOriginShape() { return origin_; }
  Shape& MutableStorageShape() { return storage_; }
  bool operator==(const StorageShape& other) const {
    return origin_ == other.origin_ && storage_ == other.storage_;
  }
  bool operator!=(const StorageShape& other) const { return !(*this == other); }

 private:
  Shape origin_;
  Shape storage_;
};

// Every tensor is dense, and in the format ND.
struct StorageFormat {
  ge::Format GetOriginFormat() const { return ge::FORMAT_ND; }
  ge::Format GetStorageFormat() const { return ge::FORMAT_ND; }
};

struct CompileTimeTensorDesc : StorageFormat {
  ge::DataType GetDataType() const { return dtype; }
  const StorageFormat& GetFormat() const { return *this; }

  ge::DataType dtype = ge::DT_UNDEFINED;
};

struct Tensor : CompileTimeTensorDesc {
  const StorageShape& GetShape() const { return shape; }
  const Shape& GetOriginShape() const { return shape.GetOriginShape(); }
  const Shape& GetStorageShape() const { return shape.GetStorageShape(); }
  int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }
  size_t GetSize() const { return ge::GetSizeInBytes(GetShapeSize(), dtype); }
  const void* GetAddr() const;
  template <class T>
  const T* GetData() const {
    return static_cast<const T*>(GetAddr());
  }

  StorageShape shape;
  const void* data = nullptr;
};

class ContinuousVector {
 public:
  size_t GetSize() const { return size_; }
  size_t GetCapacity() const { return size_; }
  const void* GetData() const { return words_.data(); }

  template <class T, class Values>
  void assign(const Values& values) {
    size_ = values.size();
    words_.assign(size_ + 1, 0);
    std::copy(values.begin(), values.end(), reinterpret_cast<T*>(words_.data()));
  }

 private:
  size_t size_ = 0;
  std::vector<int64_t> words_;
};

template <class T>
struct TypedContinuousVector : ContinuousVector {
  const T* GetData() const { return static_cast<const T*>(ContinuousVector::GetData()); }
};

struct ContinuousVectorVector {
  size_t GetSize() const { return lists.size(); }
  const ContinuousVector* Get(size_t index) const { return &lists.at(index); }

  std::vector<ContinuousVector> lists;
};

struct RuntimeAttrs {
  size_t GetAttrNum() const { return values.size(); }
  template <class T>
  const T* GetAttrPointer(size_t index) const {
    return index < values.size() ? static_cast<const T*>(values[index]) : nullptr;
  }
  const int64_t* GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
  const float* GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
  const bool* GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
  const char* GetStr(size_t index) const { return GetAttrPointer<char>(index); }
  const TypedContinuousVector<int64_t>* GetListInt(size_t index) const {
    return GetAttrPointer<TypedContinuousVector<int64_t>>(index);
  }
  const TypedContinuousVector<float>* GetListFloat(size_t index) const {
    return GetAttrPointer<TypedContinuousVector<float>>(index);
  }
  const ContinuousVectorVector* GetListListInt(size_t index) const {
    return GetAttrPointer<ContinuousVectorVector>(index);
  }

  std::vector<const void*> values;
};

}  // namespace gert
