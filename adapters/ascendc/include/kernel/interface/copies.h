// DataCopy, DataCopyPad and Copy.
#pragma once

#include "operands.h"

namespace AscendC {

struct DataCopyParams {
  constexpr DataCopyParams() : DataCopyParams(1, 0, 0, 0) {}
  constexpr DataCopyParams(uint16_t count, uint16_t length, uint16_t src_gap, uint16_t dst_gap)
      : blockCount(count), blockLen(length), srcStride(src_gap), dstStride(dst_gap) {}
  uint16_t blockCount;
  uint16_t blockLen;
  union {
    uint16_t srcStride;
    uint16_t srcGap;
  };
  union {
    uint16_t dstStride;
    uint16_t dstGap;
  };
};

struct DataCopyExtParams {
  using Stride = std::conditional_t<sieve::kIs950, int64_t, uint32_t>;
  constexpr DataCopyExtParams() = default;
  constexpr DataCopyExtParams(uint16_t count, uint32_t length, Stride src_gap, Stride dst_gap,
                              uint32_t)
      : blockCount(count), blockLen(length), srcStride(src_gap), dstStride(dst_gap) {}
  uint16_t blockCount = 1;
  uint32_t blockLen = 0;
  Stride srcStride = 0;
  Stride dstStride = 0;
  uint32_t rsv = 0;
};

template <typename T>
struct DataCopyPadExtParams {
  constexpr DataCopyPadExtParams() = default;
  constexpr DataCopyPadExtParams(bool pads, uint8_t left, uint8_t right, T value)
      : isPad(pads), leftPadding(left), rightPadding(right), paddingValue(value) {}
  bool isPad = false;
  uint8_t leftPadding = 0;
  uint8_t rightPadding = 0;
  T paddingValue{};
};

// Its value is the bits of an element.
struct DataCopyPadParams : DataCopyPadExtParams<uint64_t> {
  using DataCopyPadExtParams::DataCopyPadExtParams;
};

struct CopyRepeatParams {
  uint16_t dstStride = 1;
  uint16_t srcStride = 1;
  uint16_t dstRepeatSize = 8;
  uint16_t srcRepeatSize = 8;
};

enum class PaddingMode : uint8_t { Normal, Compact };

}  // namespace AscendC

namespace opsieve::ascendc {

// A count is rounded down to whole blocks.
template <typename T>
Rows rows_of_count(uint32_t count) {
  return {1, static_cast<uint32_t>(uint64_t{count} * kBitsOf<T> / 8 / 32 * 32), 0, 0};
}

inline Rows rows_of_blocks(const AscendC::DataCopyParams& blocks) {
  return {blocks.blockCount, blocks.blockLen * 32u, blocks.srcStride * 32, blocks.dstStride * 32};
}

// The gap in global memory counts bytes, and the gap in the unified buffer counts blocks.
template <typename Params>
Rows padded_rows(const Params& params, Pipe pipe, AscendC::PaddingMode mode) {
  return {params.blockCount, params.blockLen,
          int64_t{params.srcStride} * (pipe == Pipe::kCopyOut ? 32 : 1),
          int64_t{params.dstStride} * (pipe == Pipe::kCopyIn ? 32 : 1),
          mode == AscendC::PaddingMode::Compact};
}

template <typename T, typename Params>
Padding padding_of(const Params& params) {
  return {sizeof(T), params.isPad, params.leftPadding, params.rightPadding,
          to_bits(params.paddingValue)};
}

}  // namespace opsieve::ascendc

namespace AscendC {

#define OPSIEVE_DATA_COPY(Amount, rows)                                                            \
  template <typename T>                                                                            \
  void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, Amount amount,              \
                OPSIEVE_AT) {                                                                      \
    sieve::copy_in(dst.place, src.place, sieve::rows(amount), {sizeof(T)}, at(__func__));          \
  }                                                                                                \
  template <typename T>                                                                            \
  void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, Amount amount,              \
                OPSIEVE_AT) {                                                                      \
    sieve::copy_out(dst.place, src.place, sieve::rows(amount), at(__func__));                      \
  }                                                                                                \
  template <typename T>                                                                            \
  void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, Amount amount, OPSIEVE_AT) { \
    sieve::copy_local(dst.place, src.place, sieve::rows(amount), at(__func__));                    \
  }
OPSIEVE_DATA_COPY(uint32_t, rows_of_count<T>)
OPSIEVE_DATA_COPY(const DataCopyParams&, rows_of_blocks)
#undef OPSIEVE_DATA_COPY

#define OPSIEVE_DATA_COPY_PAD(Params, ...)                                                        \
  template <typename T, PaddingMode kMode = PaddingMode::Normal>                                  \
  void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Params& params,   \
                   const __VA_ARGS__& padding, OPSIEVE_AT) {                                      \
    sieve::copy_in(dst.place, src.place, sieve::padded_rows(params, sieve::Pipe::kCopyIn, kMode), \
                   sieve::padding_of<T>(padding), at(__func__));                                  \
  }                                                                                               \
  template <typename T, PaddingMode kMode = PaddingMode::Normal>                                  \
  void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Params& params,   \
                   OPSIEVE_AT) {                                                                  \
    sieve::copy_out(dst.place, src.place,                                                         \
                    sieve::padded_rows(params, sieve::Pipe::kCopyOut, kMode), at(__func__));      \
  }
OPSIEVE_DATA_COPY_PAD(DataCopyParams, DataCopyPadParams)
OPSIEVE_DATA_COPY_PAD(DataCopyExtParams, DataCopyPadExtParams<T>)
#undef OPSIEVE_DATA_COPY_PAD

template <typename T, TPosition = TPosition::MAX>
void SetPadValue(T value) {
  sieve::setting(sieve::Setting::kPadValue) = sieve::to_bits(value);
  sieve::setting(sieve::Setting::kHasPadValue) = 1;
}

template <typename T, bool kSetsMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, sieve::Mask mask, uint8_t repeats,
          const CopyRepeatParams& strides, OPSIEVE_AT) {
  sieve::copy_repeats(sieve::tensor(dst, strides.dstStride, strides.dstRepeatSize),
                      sieve::tensor(src, strides.srcStride, strides.srcRepeatSize),
                      mask.over<T>(repeats, kSetsMask), at(__func__));
}

#define OPSIEVE_FILL(Name, Count)                                                             \
  template <typename T>                                                                       \
  void Name(const GlobalTensor<T>& dst, Count count, sieve::Same<T> value = {}, OPSIEVE_AT) { \
    sieve::fill_global(dst.place, count, sizeof(T), sieve::to_bits(value), at(__func__));     \
  }
OPSIEVE_FILL(Fill, uint64_t)
OPSIEVE_FILL(InitGlobalMemory, uint64_t)
OPSIEVE_FILL(InitOutput, uint32_t)
#undef OPSIEVE_FILL

#if __NPU_ARCH__ == 3510
enum class DataCopyMVType : uint8_t { UB_TO_OUT, OUT_TO_UB };

struct LoopModeParams {
  uint32_t loop1Size = 0;
  uint32_t loop2Size = 0;
  uint64_t loop1SrcStride = 0;
  uint64_t loop1DstStride = 0;
  uint64_t loop2SrcStride = 0;
  uint64_t loop2DstStride = 0;
};

inline void SetLoopModePara(const LoopModeParams& loops, DataCopyMVType type) {
  const auto loop = [](uint32_t count, int64_t src_stride, int64_t dst_stride) {
    return sieve::Loop{count, src_stride, dst_stride};
  };
  sieve::set_copy_loops(
      type == DataCopyMVType::OUT_TO_UB ? sieve::Pipe::kCopyIn : sieve::Pipe::kCopyOut,
      loop(loops.loop1Size, loops.loop1SrcStride, loops.loop1DstStride),
      loop(loops.loop2Size, loops.loop2SrcStride, loops.loop2DstStride));
}
inline void ResetLoopModePara(DataCopyMVType type) { SetLoopModePara({1, 1}, type); }

struct NdDmaConfig {
  static constexpr uint16_t unsetPad = 0xffff;
  bool isNearestValueMode = false;
  uint16_t loopLpSize = unsetPad;
  uint16_t loopRpSize = unsetPad;
  bool ascOptimize = false;
};
inline constexpr NdDmaConfig kDefaultNdDmaConfig;

template <uint8_t kRank>
struct NdDmaLoopInfo {
  uint64_t loopSrcStride[kRank] = {};
  uint32_t loopDstStride[kRank] = {};
  uint32_t loopSize[kRank] = {};
  uint8_t loopLpSize[kRank] = {};
  uint8_t loopRpSize[kRank] = {};
};

template <typename T, uint8_t kRank>
struct NdDmaParams {
  NdDmaLoopInfo<kRank> loopInfo;
  T constantValue;
};

using MultiCopyConfig = NdDmaConfig;
template <uint8_t kRank>
using MultiCopyLoopInfo = NdDmaLoopInfo<kRank>;
template <typename T, uint8_t kRank>
using MultiCopyParams = NdDmaParams<T, kRank>;

template <typename T, uint8_t kRank, const NdDmaConfig& kConfig = kDefaultNdDmaConfig>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src,
              const NdDmaParams<T, kRank>& params, OPSIEVE_AT) {
  const NdDmaLoopInfo<kRank>& loops = params.loopInfo;
  const auto pad = [](uint16_t all, uint8_t own) -> uint32_t {
    return all == NdDmaConfig::unsetPad ? own : all;
  };
  sieve::Axis axes[kRank];
  for (int i = 0; i < kRank; ++i) {
    axes[i] = {loops.loopSrcStride[i], loops.loopDstStride[i], loops.loopSize[i],
               pad(kConfig.loopLpSize, loops.loopLpSize[i]),
               pad(kConfig.loopRpSize, loops.loopRpSize[i])};
  }
  sieve::copy_in_axes(
      dst.place, src.place, axes, kRank,
      {sizeof(T), !kConfig.isNearestValueMode, 0, 0, sieve::to_bits(params.constantValue)},
      at(__func__));
}
#endif

}  // namespace AscendC
