// The argument of a dynamic input or output. Its first word is the offset of the tensors'
// addresses. Between them, each tensor has a word with its rank, and then its shape.
#pragma once

#include "tensors.h"

namespace AscendC {

template <typename T>
class TensorDesc {
 public:
  void SetShapeAddr(uint64_t*) {}
  uint64_t GetDim() const { return static_cast<uint32_t>(words[0]); }
  uint64_t GetIndex() const { return words[0] >> 32; }
  uint64_t GetShape(uint32_t axis) const { return words[1 + axis]; }
  T* GetDataPtr() const { return data; }

  const uint64_t* words = nullptr;
  T* data = nullptr;
};

class ListTensorDesc {
 public:
  ListTensorDesc() = default;
  ListTensorDesc(void* list, uint32_t = 0, uint32_t = 0) { Init(list); }
  void Init(void* list, uint32_t = 0, uint32_t = 0) { words_ = static_cast<uint64_t*>(list); }
  uint32_t GetSize() const { return (words_[0] / 8 - 1) / words_each(); }
  template <typename T>
  T* GetDataPtr(uint32_t index) const {
    return sieve::from_bits<T*>(words_[words_[0] / 8 + index]);
  }
  template <typename T>
  void GetDesc(TensorDesc<T>& description, uint32_t index) const {
    description = {words_ + 1 + index * words_each(), GetDataPtr<T>(index)};
  }

 private:
  uint32_t words_each() const {
    const auto rank = static_cast<uint32_t>(words_[1]);
    return rank == 0 ? 2 : 1 + rank;
  }

  const uint64_t* words_ = nullptr;
};

}  // namespace AscendC
