// The arguments that the vector functions share: masks, strides and scalars.
#pragma once

#include "tensors.h"

namespace opsieve::ascendc {

// The `mask` of a call: a count of leading lanes, or an array of bits.
class Mask {
 public:
  Mask(uint64_t lanes) : extent_{Extent::Form::kLeading, lanes} {}
  template <typename Word, typename = std::enable_if_t<sizeof(Word) == sizeof(uint64_t)>>
  Mask(const Word* bits) : extent_{Extent::Form::kBits, 0}, bits_(bits) {}

  // For elements of 32 bits or more, the array may have only one word.
  template <typename T, typename U = T>
  Extent over(int32_t repeats, bool sets_mask = true) const {
    Extent extent = extent_;
    extent.repeats = repeats;
    extent.sets_mask = sets_mask;
    if (bits_ == nullptr || !sets_mask) return extent;
    extent.low = static_cast<const uint64_t*>(bits_)[0];
    if (sizeof(T) < 4 && sizeof(U) < 4) extent.high = static_cast<const uint64_t*>(bits_)[1];
    return extent;
  }

 private:
  Extent extent_;
  const void* bits_ = nullptr;
};

inline Extent leading(uint32_t count, bool sets_mask = true) {
  return {Extent::Form::kCount, count, 0, 1, sets_mask};
}

template <typename T>
Operand tensor(const AscendC::LocalTensor<T>& local, uint32_t block_stride = 1,
               uint32_t repeat_stride = 8) {
  return {kTypeOf<T>, local.place, block_stride, repeat_stride};
}

template <typename T>
Operand scalar(const T& value) {
  return {kTypeOf<T>, {}, 1, 8, Operand::Kind::kScalar, to_bits(value)};
}

// A parameter that takes a tensor or a scalar.
template <typename T>
struct Either {
  Either(const AscendC::LocalTensor<T>& local) : operand(tensor(local)) {}
  template <typename Value, typename = decltype(static_cast<T>(std::declval<Value>()))>
  Either(const Value& value) : operand(scalar(static_cast<T>(value))) {}

  Operand strided(uint32_t block_stride, uint32_t repeat_stride) const {
    return {operand.type, operand.tensor, block_stride, repeat_stride, operand.kind, operand.bits};
  }
  // Of two tensors, the second stands for its first element.
  Operand beside(const Either& first, uint32_t block_stride = 1, uint32_t repeat_stride = 8) const {
    Operand second = strided(block_stride, repeat_stride);
    if (first.operand.kind == second.kind) second.kind = Operand::Kind::kFirstElement;
    return second;
  }

  Operand operand;
};
template <typename Tensor, typename T>
using IfLocal = std::enable_if_t<std::is_same_v<Tensor, AscendC::LocalTensor<T>>>;

template <typename T>
using Source = Same<Either<T>>;

}  // namespace opsieve::ascendc

// Some kernels take the address of a function, whose type must then have no Site. This form has
// none. It is less specialised than the usual one, so a call never chooses it.
#define OPSIEVE_ADDRESSABLE(Name, arguments, ...)                  \
  template <typename T, bool = true, typename Tensor>              \
  sieve::IfLocal<Tensor, T> Name(const Tensor& dst, __VA_ARGS__) { \
    Name arguments;                                                \
  }

namespace AscendC {

struct UnaryRepeatParams {
  constexpr UnaryRepeatParams() = default;
  constexpr UnaryRepeatParams(uint16_t dst_block, uint16_t src_block, uint8_t dst_repeat,
                              uint8_t src_repeat, bool = false)
      : dstBlkStride(dst_block),
        srcBlkStride(src_block),
        dstRepStride(dst_repeat),
        srcRepStride(src_repeat) {}
  uint32_t blockNumber = 8;
  uint16_t dstBlkStride = 1;
  uint16_t srcBlkStride = 1;
  uint8_t dstRepStride = 8;
  uint8_t srcRepStride = 8;
};

struct BinaryRepeatParams {
  constexpr BinaryRepeatParams() = default;
  constexpr BinaryRepeatParams(uint8_t dst_block, uint8_t src0_block, uint8_t src1_block,
                               uint8_t dst_repeat, uint8_t src0_repeat, uint8_t src1_repeat)
      : dstBlkStride(dst_block),
        src0BlkStride(src0_block),
        src1BlkStride(src1_block),
        dstRepStride(dst_repeat),
        src0RepStride(src0_repeat),
        src1RepStride(src1_repeat) {}
  uint32_t blockNumber = 8;
  uint8_t dstBlkStride = 1;
  uint8_t src0BlkStride = 1;
  uint8_t src1BlkStride = 1;
  uint8_t dstRepStride = 8;
  uint8_t src0RepStride = 8;
  uint8_t src1RepStride = 8;
};

enum class MaskMode : uint8_t { NORMAL, COUNTER };

inline void SetMaskCount() { sieve::setting(sieve::Setting::kCounterMode) = 1; }
inline void SetMaskNorm() { sieve::setting(sieve::Setting::kCounterMode) = 0; }
template <typename T, MaskMode = MaskMode::NORMAL>
void SetVectorMask(uint64_t high, uint64_t low) {
  sieve::set_mask({sieve::Extent::Form::kBits, low, high});
}
template <typename T, MaskMode = MaskMode::NORMAL>
void SetVectorMask(int32_t lanes) {
  sieve::set_mask({sieve::Extent::Form::kLeading, static_cast<uint32_t>(lanes)});
}
inline void ResetMask() { SetVectorMask<int8_t>(sieve::kVectorBytes); }

// Not documented, but many operators set their masks through it.
struct AscendCUtils {
  template <typename T, bool kSetsMask = true>
  static void SetMask(uint64_t high, uint64_t low) {
    if (kSetsMask) SetVectorMask<T>(high, low);
  }
  template <typename T, bool kSetsMask = true>
  static void SetMask(int32_t lanes) {
    if (kSetsMask) SetVectorMask<T>(lanes);
  }
  static void ResetMask() { AscendC::ResetMask(); }
  static constexpr int32_t GetC0Size() { return ONE_BLK_SIZE; }
  static constexpr int32_t GetC0Count(int32_t element_bytes) {
    return ONE_BLK_SIZE / element_bytes;
  }
  static int64_t GetRsvdCnt() { return sieve::vector_result(sieve::Setting::kKeptCount); }
};

// The 950 flushes the subnormals of these functions, unless an algorithm that keeps them is chosen.
#define OPSIEVE_ALGORITHMS(Name, NAME)             \
  enum class Name##Algo{INTRINSIC,                 \
                        DIFF_COMPENSATION,         \
                        FAST_INVERSE,              \
                        PRECISION_1ULP_FTZ_TRUE,   \
                        PRECISION_0ULP_FTZ_TRUE,   \
                        PRECISION_0ULP_FTZ_FALSE,  \
                        PRECISION_1ULP_FTZ_FALSE}; \
  struct Name##Config {                            \
    Name##Algo algo = Name##Algo::INTRINSIC;       \
  };                                               \
  inline constexpr Name##Config DEFAULT_##NAME##_CONFIG;
OPSIEVE_ALGORITHMS(Div, DIV)
OPSIEVE_ALGORITHMS(Exp, EXP)
OPSIEVE_ALGORITHMS(Ln, LN)
OPSIEVE_ALGORITHMS(Sqrt, SQRT)
OPSIEVE_ALGORITHMS(Rsqrt, RSQRT)
OPSIEVE_ALGORITHMS(Reciprocal, RECIPROCAL)
#undef OPSIEVE_ALGORITHMS

}  // namespace AscendC

namespace opsieve::ascendc {

template <typename Algorithm>
constexpr Operation by_algorithm(Op op, Algorithm algorithm) {
  return {op, Rounding::kNone, algorithm >= Algorithm::PRECISION_0ULP_FTZ_FALSE};
}

}  // namespace opsieve::ascendc
