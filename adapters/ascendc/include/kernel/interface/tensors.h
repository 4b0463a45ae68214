// LocalTensor and GlobalTensor.
#pragma once

#include "language.h"

namespace AscendC {

// clang-format off
enum class TPosition : int32_t {
  GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC, LCM = VECCALC, SPM, SHM = SPM, TSCM,
  C2PIPE2GM, C2PIPE2LOCAL, MAX,
};
// clang-format on
using QuePosition = TPosition;
using TTagType = int32_t;

enum class CacheMode { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL, CACHE_MODE_PERSISTENT = 4 };
enum class CacheRwMode { READ = 1, WRITE, RW };
enum class DataFormat : uint8_t { ND, NZ, NCHW, NC1HWC0, NHWC };

struct ShapeInfo {
  ShapeInfo() = default;
  ShapeInfo(uint8_t rank, const uint32_t* sizes, DataFormat format = DataFormat::ND)
      : ShapeInfo(rank, sizes, rank, sizes, format) {}
  ShapeInfo(uint8_t rank, const uint32_t* sizes, uint8_t original_rank,
            const uint32_t* original_sizes, DataFormat format)
      : shapeDim(rank), originalShapeDim(original_rank), dataFormat(format) {
    for (int i = 0; i < rank; ++i) shape[i] = sizes[i];
    for (int i = 0; i < original_rank; ++i) originalShape[i] = original_sizes[i];
  }
  uint8_t shapeDim = 0;
  uint8_t originalShapeDim = 0;
  uint32_t shape[8] = {};
  uint32_t originalShape[8] = {};
  DataFormat dataFormat = DataFormat::ND;
};

template <typename T>
class LocalTensor {
 public:
  using PrimType = T;

  LocalTensor() = default;
  LocalTensor(const sieve::Local& where, uint32_t length) : place(where), bytes(length) {}
  LocalTensor(TPosition, uint32_t address, uint32_t size, OPSIEVE_AT)
      : place(sieve::place(address, bytes_of(size), at("LocalTensor"))), bytes(bytes_of(size)) {}

  LocalTensor operator[](uint32_t offset) const {
    LocalTensor rest = *this;
    rest.place.address += bytes_of(offset);
    rest.bytes -= bytes_of(offset);
    return rest;
  }
  T& operator()(uint32_t index, OPSIEVE_AT) const {
    return *static_cast<T*>(sieve::local_reference((*this)[index].place, sizeof(T), at(__func__)));
  }
  T GetValue(uint32_t index, OPSIEVE_AT) const {
    const uint64_t bits = sieve::get_local((*this)[index].place, sizeof(T), at(__func__));
    return sieve::from_bits<T>(sieve::kBitsOf<T> == 4 ? bits >> index % 2 * 4 & 15 : bits);
  }
  template <typename Value>
  void SetValue(uint32_t index, const Value value, OPSIEVE_AT) const {
    sieve::set_local((*this)[index].place, sizeof(T), sieve::to_bits(static_cast<T>(value)),
                     at(__func__));
  }
  // `dst = a + b` is a call over all the elements of dst, and `dst = a < b` over those of a.
  template <typename Expression, typename = decltype(&Expression::template into<T>)>
  LocalTensor& operator=(const Expression& expression) {
    expression.into(*this);
    return *this;
  }
  template <typename U>
  LocalTensor<U> ReinterpretCast() const {
    return {place, bytes};
  }
  uint64_t GetPhyAddr(uint32_t offset = 0) const {
    return reinterpret_cast<uintptr_t>(sieve::local_pointer((*this)[offset].place));
  }
  uint32_t GetSize() const { return uint64_t{bytes} * 8 / sieve::kBitsOf<T>; }
  uint32_t GetLength() const { return bytes; }
  void SetSize(uint32_t size) { bytes = bytes_of(size); }
  void SetBufferLen(uint32_t length) { bytes = length; }
  // No function of the model reads a tensor's shape.
  void SetShapeInfo(const ShapeInfo&) {}

  sieve::Local place;
  uint32_t bytes = 0;

 private:
  static constexpr uint32_t bytes_of(uint32_t count) {
    return static_cast<uint32_t>(uint64_t{count} * sieve::kBitsOf<T> / 8);
  }
};

template <typename T>
class GlobalTensor {
 public:
  using PrimType = T;

  void SetGlobalBuffer(const T* buffer, uint64_t count = 0) {
    place = {buffer, buffer};
    size = count;
  }
  GlobalTensor operator[](uint64_t offset) const {
    const uint64_t bytes = sieve::kBitsOf<T> == 4 ? offset / 2 : offset * sizeof(T);
    // An offset that has wrapped is for the model to report, so this is no pointer arithmetic.
    const uintptr_t address = reinterpret_cast<uintptr_t>(place.address) + bytes;
    return {{sieve::from_bits<const void*>(address), place.base}, size - offset};
  }
  T& operator()(uint64_t index, OPSIEVE_AT) const {
    return *static_cast<T*>(sieve::global_reference((*this)[index].place, sizeof(T), at(__func__)));
  }
  T GetValue(uint64_t index, OPSIEVE_AT) const {
    return sieve::from_bits<T>(sieve::get_global((*this)[index].place, sizeof(T), at(__func__)));
  }
  void SetValue(uint64_t index, T value, OPSIEVE_AT) const {
    sieve::set_global((*this)[index].place, sizeof(T), sieve::to_bits(value), true, at(__func__));
  }
  template <typename U>
  GlobalTensor<U> ReinterpretCast() const {
    return {place, size * sieve::kBitsOf<T> / sieve::kBitsOf<U>};
  }
  T* GetPhyAddr(uint64_t offset = 0) const {
    return static_cast<T*>(const_cast<void*>((*this)[offset].place.address));
  }
  uint64_t GetSize() const { return size; }
  template <CacheRwMode = CacheRwMode::RW>
  void SetL2CacheHint(CacheMode) {}
  void SetShapeInfo(const ShapeInfo&) {}

  sieve::Global place{};
  uint64_t size = 0;
};

}  // namespace AscendC
