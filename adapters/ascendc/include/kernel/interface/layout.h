// Broadcasting and transposing.
#pragma once

#include "operands.h"

namespace AscendC {

struct BrcbRepeatParams {
  uint16_t dstBlkStride = 1;
  uint16_t dstRepStride = 8;
};

template <typename T>
void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t repeats,
          const BrcbRepeatParams& strides, OPSIEVE_AT) {
  sieve::spread_to_blocks(sieve::tensor(dst, strides.dstBlkStride, strides.dstRepStride), src.place,
                          repeats, at(__func__));
}

#define OPSIEVE_BROADCAST(Name)                                                                  \
  template <typename T, int32_t kRank, int32_t kAxis, bool = false>                              \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dst_shape,     \
            const uint32_t* src_shape, OPSIEVE_AT) {                                             \
    uint32_t strides[kRank];                                                                     \
    for (uint32_t axis = kRank, step = 1; axis-- > 0; step *= src_shape[axis]) {                 \
      strides[axis] = src_shape[axis] == 1 ? 0 : step;                                           \
    }                                                                                            \
    sieve::copy_strided(sieve::tensor(dst), src.place, dst_shape, strides, kRank, at(__func__)); \
  }                                                                                              \
  template <typename T, int32_t kRank, int32_t kAxis, bool = false>                              \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dst_shape,     \
            const uint32_t* src_shape, const LocalTensor<uint8_t>&, OPSIEVE_AT) {                \
    Name<T, kRank, kAxis>(dst, src, dst_shape, src_shape, at);                                   \
  }
OPSIEVE_BROADCAST(Broadcast)
OPSIEVE_BROADCAST(BroadCast)
#undef OPSIEVE_BROADCAST

struct TransDataTo5HDParams {
  bool dstHighHalf = false;
  bool srcHighHalf = false;
  uint8_t repeatTimes = 1;
  uint16_t dstRepStride = 0;
  uint16_t srcRepStride = 0;
};

}  // namespace AscendC

namespace opsieve::ascendc {

inline void transpose_repeats(const Local* targets, const Local* sources, int element_bytes,
                              const AscendC::TransDataTo5HDParams& params, const Site& at) {
  const int half_block = element_bytes == 1 ? 16 : 0;
  for (int i = 0; i < params.repeatTimes; ++i) {
    // As documented, a single repeat begins one stride in.
    const int bytes = (params.repeatTimes == 1 ? 1 : i) * 32;
    transpose_blocks(targets, sources, element_bytes,
                     bytes * params.dstRepStride + half_block * params.dstHighHalf,
                     bytes * params.srcRepStride + half_block * params.srcHighHalf, at);
  }
}

template <typename T>
Local block_at(const AscendC::LocalTensor<T>& tensor, const Site&) {
  return tensor.place;
}
inline Local block_at(uint64_t address, const Site& at) {
  return local_at(from_bits<void*>(address), at);
}

template <typename Target, typename Origin>
void transpose_lists(const Target* target_list, const Origin* source_list, int element_bytes,
                     const AscendC::TransDataTo5HDParams& params, const Site& at) {
  Local targets[16];
  Local sources[16];
  for (int i = 0; i < 16; ++i) {
    targets[i] = block_at(target_list[i], at);
    sources[i] = block_at(source_list[i], at);
  }
  transpose_repeats(targets, sources, element_bytes, params, at);
}

}  // namespace opsieve::ascendc

namespace AscendC {

template <typename T>
void TransDataTo5HD(const LocalTensor<T>* dst, const LocalTensor<T>* src,
                    const TransDataTo5HDParams& params, OPSIEVE_AT) {
  sieve::transpose_lists(dst, src, sizeof(T), params, at(__func__));
}
template <typename T>
void TransDataTo5HD(const uint64_t* dst, const uint64_t* src, const TransDataTo5HDParams& params,
                    OPSIEVE_AT) {
  sieve::transpose_lists(dst, src, sizeof(T), params, at(__func__));
}

template <typename T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, OPSIEVE_AT) {
  LocalTensor<T> targets[16];
  LocalTensor<T> sources[16];
  for (int i = 0; i < 16; ++i) {
    targets[i] = dst[16 * i];
    sources[i] = src[16 * i];
  }
  sieve::transpose_lists(targets, sources, sizeof(T), {}, at(__func__));
}

enum class TransposeType : uint8_t {
  TRANSPOSE_ND2ND_B16,
  TRANSPOSE_NCHW2NHWC,
  TRANSPOSE_NHWC2NCHW
};

struct TransposeParamsExt {
  uint16_t nSize = 0;
  uint16_t cSize = 0;
  uint16_t hSize = 0;
  uint16_t wSize = 0;
  TransposeType transposeType = TransposeType::TRANSPOSE_ND2ND_B16;
};

template <typename T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>&,
               const TransposeParamsExt& params, OPSIEVE_AT) {
  if (params.transposeType == TransposeType::TRANSPOSE_ND2ND_B16) return Transpose(dst, src, at);
  uint32_t rows = params.hSize * params.wSize;
  uint32_t columns = params.cSize;
  if (params.transposeType == TransposeType::TRANSPOSE_NHWC2NCHW) std::swap(rows, columns);
  const uint32_t shape[] = {params.nSize, rows, columns};
  const uint32_t strides[] = {rows * columns, 1, rows};
  sieve::copy_strided(sieve::tensor(dst), src.place, shape, strides, 3, at(__func__));
}

}  // namespace AscendC
