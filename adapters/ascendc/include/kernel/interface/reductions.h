// Sums, maxima and minima: of pairs, blocks, repeats, whole tensors, rows and columns.
#pragma once

#include "operands.h"

namespace AscendC {

enum class ReduceOrder { ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX };

}  // namespace AscendC

namespace opsieve::ascendc {

// The instruction's own fields are narrower than the function's parameters.
template <typename T, typename U>
void reduce(Op op, Group group, AscendC::ReduceOrder order, const AscendC::LocalTensor<T>& target,
            const AscendC::LocalTensor<U>& source, Extent extent, uint16_t target_stride,
            uint16_t block_stride, uint16_t repeat_stride, const Site& at) {
  if (!kIs950) extent.repeats = static_cast<uint8_t>(extent.repeats);
  const bool has_order = group == Group::kRepeat && op != Op::kAdd;
  reduce_groups(op, group, has_order ? static_cast<Order>(order) : Order::kValue,
                tensor(target, 1, target_stride), tensor(source, block_stride, repeat_stride),
                extent, at);
}

}  // namespace opsieve::ascendc

namespace AscendC {

#define OPSIEVE_REDUCE_GROUPS(Name, op, group, Result, Value)                                     \
  void Name(const LocalTensor<Result>& dst, const LocalTensor<Value>& src, sieve::Mask mask,      \
            int32_t repeats, int32_t dst_stride, int32_t block_stride, int32_t repeat_stride,     \
            ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, OPSIEVE_AT) {                     \
    sieve::reduce(op, sieve::Group::group, order, dst, src, mask.over<Value>(repeats, kSetsMask), \
                  dst_stride, block_stride, repeat_stride, at(__func__));                         \
  }
#define OPSIEVE_REDUCE_BY_TYPE(Name, group)                                  \
  template <ReduceType kType, typename T, typename U, bool kSetsMask = true> \
  OPSIEVE_REDUCE_GROUPS(Name, sieve::op_of(kType), group, T, U)
#define OPSIEVE_WHOLE_REDUCE(Name, op)         \
  template <typename T, bool kSetsMask = true> \
  OPSIEVE_REDUCE_GROUPS(Name, sieve::Op::op, kRepeat, T, T)
// These take the repeats before the mask.
#define OPSIEVE_PART_REDUCE(Name, op, group)                                                   \
  template <typename T, bool kSetsMask = true>                                                 \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeats,             \
            sieve::Mask mask, int32_t dst_stride, int32_t block_stride, int32_t repeat_stride, \
            OPSIEVE_AT) {                                                                      \
    sieve::reduce(sieve::Op::op, sieve::Group::group, {}, dst, src,                            \
                  mask.over<T>(repeats, kSetsMask), dst_stride, block_stride, repeat_stride,   \
                  at(__func__));                                                               \
  }
OPSIEVE_REDUCE_BY_TYPE(ReduceRepeat, kRepeat)
OPSIEVE_REDUCE_BY_TYPE(ReduceDataBlock, kBlock)
OPSIEVE_REDUCE_BY_TYPE(ReducePairElem, kPair)
OPSIEVE_WHOLE_REDUCE(WholeReduceSum, kAdd)
OPSIEVE_WHOLE_REDUCE(WholeReduceMax, kMax)
OPSIEVE_WHOLE_REDUCE(WholeReduceMin, kMin)
OPSIEVE_PART_REDUCE(BlockReduceSum, kAdd, kBlock)
OPSIEVE_PART_REDUCE(BlockReduceMax, kMax, kBlock)
OPSIEVE_PART_REDUCE(BlockReduceMin, kMin, kBlock)
OPSIEVE_PART_REDUCE(PairReduceSum, kAdd, kPair)
#undef OPSIEVE_PART_REDUCE
#undef OPSIEVE_WHOLE_REDUCE
#undef OPSIEVE_REDUCE_BY_TYPE
#undef OPSIEVE_REDUCE_GROUPS

// A is an axis that is kept, and R one that is reduced.
namespace Pattern::Reduce {
struct AR {};
struct RA {};
}  // namespace Pattern::Reduce

#define OPSIEVE_REDUCE_ALL(Name, op)                                                           \
  template <typename T, bool kSetsMask = true>                                                 \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work,  \
            int32_t count, bool with_index = false, OPSIEVE_AT) {                              \
    sieve::reduce_all(sieve::Op::op, with_index, dst.place, sieve::tensor(src), work.place,    \
                      sieve::leading(count, kSetsMask || sieve::kIs950), at(__func__));        \
  }                                                                                            \
  template <typename T>                                                                        \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work,  \
            sieve::Mask mask, int32_t repeats, int32_t repeat_stride, bool with_index = false, \
            OPSIEVE_AT) {                                                                      \
    sieve::reduce_all(sieve::Op::op, with_index, dst.place,                                    \
                      sieve::tensor(src, 1, static_cast<uint16_t>(repeat_stride)), work.place, \
                      mask.over<T>(repeats), at(__func__));                                    \
  }                                                                                            \
  template <typename T, typename Axes, bool = false>                                           \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t shape[],      \
            bool is_padded, OPSIEVE_AT) {                                                      \
    constexpr uint32_t kBlock = ONE_BLK_SIZE / sizeof(T);                                      \
    constexpr bool kRows = std::is_same_v<Axes, Pattern::Reduce::AR>;                          \
    const uint32_t pitch = is_padded ? (shape[1] + kBlock - 1) / kBlock * kBlock : shape[1];   \
    sieve::reduce_lines(sieve::Op::op, sieve::tensor(dst), src.place, shape[!kRows],           \
                        kRows ? pitch : 1, shape[kRows], kRows ? 1 : pitch, at(__func__));     \
  }                                                                                            \
  template <typename T, typename Axes, bool = false>                                           \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>&, \
            const uint32_t shape[], bool is_padded, OPSIEVE_AT) {                              \
    Name<T, Axes>(dst, src, shape, is_padded, at);                                             \
  }
OPSIEVE_REDUCE_ALL(ReduceSum, kAdd)
OPSIEVE_REDUCE_ALL(ReduceMax, kMax)
OPSIEVE_REDUCE_ALL(ReduceMin, kMin)
#undef OPSIEVE_REDUCE_ALL

struct SumParams {
  uint32_t outter = 1;
  uint32_t inner;
  uint32_t n;
};

template <typename T, int32_t = -1, bool = false, bool = false>
void Sum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const SumParams& shape, OPSIEVE_AT) {
  sieve::reduce_lines(sieve::Op::kAdd, sieve::tensor(dst), src.place, shape.outter, shape.inner,
                      shape.n, 1, at(__func__));
}
template <typename T, int32_t = -1, bool = false, bool = false>
void Sum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>&,
         const SumParams& shape, OPSIEVE_AT) {
  Sum(dst, src, shape, at);
}

template <typename T>
T GetReduceRepeatSumSpr() {
  return sieve::from_bits<T>(sieve::vector_result(sieve::Setting::kReducedValue));
}
template <typename T>
void GetReduceRepeatMaxMinSpr(T& value, T& index) {
  value = GetReduceRepeatSumSpr<T>();
  index = sieve::from_bits<T>(sieve::vector_result(sieve::Setting::kReducedIndex));
}
// The older names. Without a type, the value comes as bits.
template <typename T = int64_t>
T GetAccVal() {
  return GetReduceRepeatSumSpr<T>();
}
template <typename T>
void GetReduceMaxMinCount(T& value, T& index) {
  GetReduceRepeatMaxMinSpr(value, index);
}

}  // namespace AscendC
