// Comparing, selecting and gathering.
#pragma once

#include "operands.h"

namespace AscendC {

enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };

template <typename T, typename U>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
             CMPMODE mode, uint32_t count, OPSIEVE_AT) {
  sieve::compare(sieve::op_of(mode), &dst.place, sieve::tensor(src0), sieve::tensor(src1),
                 sieve::leading(count), at(__func__));
}
template <typename T, typename U, bool kSetsMask = true>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
             CMPMODE mode, sieve::Mask mask, uint8_t repeats, const BinaryRepeatParams& strides,
             OPSIEVE_AT) {
  sieve::compare(sieve::op_of(mode), &dst.place,
                 sieve::tensor(src0, strides.src0BlkStride, strides.src0RepStride),
                 sieve::tensor(src1, strides.src1BlkStride, strides.src1RepStride),
                 mask.over<T>(repeats, kSetsMask), at(__func__));
}
template <typename T, bool kSetsMask = true>
void Compare(const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode, sieve::Mask mask,
             const BinaryRepeatParams& strides, OPSIEVE_AT) {
  sieve::compare(sieve::op_of(mode), nullptr, sieve::tensor(src0, strides.src0BlkStride),
                 sieve::tensor(src1, strides.src1BlkStride), mask.over<T>(1, kSetsMask),
                 at(__func__));
}

#define OPSIEVE_COMPARE_SCALAR(Name)                                                             \
  template <typename T, typename U>                                                              \
  void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src, const sieve::Source<T>& value, \
            CMPMODE mode, uint32_t count, OPSIEVE_AT) {                                          \
    sieve::compare(sieve::op_of(mode), &dst.place, sieve::tensor(src), value.beside(src),        \
                   sieve::leading(count), at(__func__));                                         \
  }                                                                                              \
  template <typename T, typename U, bool kSetsMask = true>                                       \
  void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src, const sieve::Source<T>& value, \
            CMPMODE mode, sieve::Mask mask, uint8_t repeats, const UnaryRepeatParams& strides,   \
            OPSIEVE_AT) {                                                                        \
    sieve::compare(sieve::op_of(mode), &dst.place,                                               \
                   sieve::tensor(src, strides.srcBlkStride, strides.srcRepStride),               \
                   value.beside(src), mask.over<T>(repeats, kSetsMask), at(__func__));           \
  }
OPSIEVE_COMPARE_SCALAR(Compares)
OPSIEVE_COMPARE_SCALAR(CompareScalar)
#undef OPSIEVE_COMPARE_SCALAR

template <typename T>
void GetCmpMask(const LocalTensor<T>& dst, OPSIEVE_AT) {
  sieve::move_comparison(dst.place, false, at(__func__));
}
template <typename T>
void SetCmpMask(const LocalTensor<T>& src, OPSIEVE_AT) {
  sieve::move_comparison(src.place, true, at(__func__));
}

template <typename T, typename U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& choices, const sieve::Source<T>& src0,
            const sieve::Source<T>& src1, SELMODE mode, uint32_t count, OPSIEVE_AT) {
  sieve::select(sieve::tensor(dst), &choices.place, mode == SELMODE::VSEL_CMPMASK_SPR, src0.operand,
                src1.operand, sieve::leading(count), at(__func__));
}
template <typename T, typename U, bool kSetsMask = true>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& choices, const sieve::Source<T>& src0,
            const sieve::Source<T>& src1, SELMODE mode, sieve::Mask mask, uint8_t repeats,
            const BinaryRepeatParams& strides, OPSIEVE_AT) {
  sieve::select(sieve::tensor(dst, strides.dstBlkStride, strides.dstRepStride), &choices.place,
                mode == SELMODE::VSEL_CMPMASK_SPR,
                src0.strided(strides.src0BlkStride, strides.src0RepStride),
                src1.strided(strides.src1BlkStride, strides.src1RepStride),
                mask.over<T>(repeats, kSetsMask), at(__func__));
}
// SetCmpMask has given the scalar.
template <typename T, typename U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& choices, const LocalTensor<T>& src0,
            uint8_t repeats, const BinaryRepeatParams& strides, OPSIEVE_AT) {
  Select<T, U, false>(dst, choices, src0, sieve::from_bits<T>(sieve::comparison_word()),
                      SELMODE::VSEL_TENSOR_SCALAR_MODE, 0, repeats, strides, at);
}
// SetCmpMask has given the choices, or their address.
template <typename T, SELMODE kMode>
void Select(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
            uint8_t repeats, const BinaryRepeatParams& strides, OPSIEVE_AT) {
  constexpr bool kIsHeld = kMode == SELMODE::VSEL_CMPMASK_SPR;
  sieve::Local choices;
  if (!kIsHeld) {
    choices = sieve::local_at(sieve::from_bits<void*>(sieve::comparison_word()), at(__func__));
  }
  sieve::select(sieve::tensor(dst, strides.dstBlkStride, strides.dstRepStride),
                kIsHeld ? nullptr : &choices, kIsHeld,
                sieve::tensor(src0, strides.src0BlkStride, strides.src0RepStride),
                sieve::tensor(src1, strides.src1BlkStride, strides.src1RepStride),
                sieve::Mask(0).over<T>(repeats, false), at(__func__));
}

struct GatherMaskParams {
  uint8_t src0BlockStride = 1;
  uint16_t repeatTimes = 0;
  uint16_t src0RepeatStride = 8;
  uint8_t src1RepeatStride = 8;
};

template <typename T, typename U>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& pattern,
                bool counts, uint32_t count, const GatherMaskParams& params, uint64_t& kept,
                OPSIEVE_AT) {
  kept = sieve::compress(
      dst.place, sieve::tensor(src, params.src0BlockStride, params.src0RepeatStride),
      sieve::tensor(pattern, 1, params.src1RepeatStride),
      counts ? count : sieve::kVectorBytes / sizeof(T), params.repeatTimes, at(__func__));
}
template <typename T>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t pattern, bool counts,
                uint32_t count, const GatherMaskParams& params, uint64_t& kept, OPSIEVE_AT) {
  kept = sieve::compress(dst.place,
                         sieve::tensor(src, params.src0BlockStride, params.src0RepeatStride),
                         sieve::scalar(pattern), counts ? count : sieve::kVectorBytes / sizeof(T),
                         params.repeatTimes, at(__func__));
}

template <typename T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src,
            const LocalTensor<uint32_t>& offsets, uint32_t base, uint32_t count, OPSIEVE_AT) {
  sieve::move_by_offsets(true, sieve::tensor(dst),
                         src.template ReinterpretCast<int8_t>()[base].place, offsets.place,
                         sieve::leading(count), at(__func__));
}
template <typename T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src,
            const LocalTensor<uint32_t>& offsets, uint32_t base, sieve::Mask mask, uint8_t repeats,
            uint16_t dst_repeat_stride, OPSIEVE_AT) {
  sieve::move_by_offsets(true, sieve::tensor(dst, 1, dst_repeat_stride),
                         src.template ReinterpretCast<int8_t>()[base].place, offsets.place,
                         mask.over<T>(repeats), at(__func__));
}
template <typename T>
void Scatter(const LocalTensor<T>& dst, const LocalTensor<T>& src,
             const LocalTensor<uint32_t>& offsets, uint32_t base, uint32_t count, OPSIEVE_AT) {
  sieve::move_by_offsets(false, sieve::tensor(src),
                         dst.template ReinterpretCast<int8_t>()[base].place, offsets.place,
                         sieve::leading(count), at(__func__));
}

struct GatherRepeatParams {
  uint16_t dstBlkStride = 1;
  uint8_t dstRepStride = 8;
};

template <typename T>
void Gatherb(const LocalTensor<T>& dst, const LocalTensor<T>& src,
             const LocalTensor<uint32_t>& offsets, uint8_t repeats,
             const GatherRepeatParams& strides, OPSIEVE_AT) {
  sieve::gather_blocks(sieve::tensor(dst, strides.dstBlkStride, strides.dstRepStride), src.place,
                       offsets.place, repeats, at(__func__));
}

}  // namespace AscendC
