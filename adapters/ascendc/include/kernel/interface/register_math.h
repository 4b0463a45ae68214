// The 950's functions from registers to registers. Their leading type parameters only repeat what
// the arguments say.
#pragma once

#include "registers.h"

namespace AscendC::Reg {

enum class RegLayout { UNKNOWN = -1, ZERO, ONE, TWO, THREE };
// In the order of sieve::Saturation.
enum class SatMode { UNKNOWN = -1, NO_SAT, SAT };
enum class IndexOrder { INCREASE_ORDER, DECREASE_ORDER };
enum class PairReduce { SUM };
using AscendC::DivAlgo, AscendC::ExpAlgo, AscendC::LnAlgo, AscendC::SqrtAlgo;
using AscendC::ReduceType;

struct CastTrait {
  RegLayout layoutMode = RegLayout::UNKNOWN;
  SatMode satMode = SatMode::UNKNOWN;
  MaskMergeMode mrgMode = MaskMergeMode::UNKNOWN;
  RoundMode roundMode = RoundMode::UNKNOWN;
};
inline constexpr CastTrait castTrait;

struct DivSpecificMode {
  MaskMergeMode mrgMode = MaskMergeMode::ZEROING;
  bool precisionMode = false;
  DivAlgo algo = DivAlgo::INTRINSIC;
};
struct SqrtSpecificMode {
  MaskMergeMode mrgMode = MaskMergeMode::ZEROING;
  bool precisionMode = false;
  SqrtAlgo algo = SqrtAlgo::INTRINSIC;
};
struct ExpSpecificMode {
  MaskMergeMode mrgMode = MaskMergeMode::ZEROING;
  ExpAlgo algo = ExpAlgo::INTRINSIC;
};
struct LnSpecificMode {
  MaskMergeMode mrgMode = MaskMergeMode::ZEROING;
  LnAlgo algo = LnAlgo::INTRINSIC;
};

}  // namespace AscendC::Reg

namespace opsieve::ascendc {

inline void in_mode(AscendC::Reg::MaskMergeMode mode, const Operation& operation,
                    const Register& target, const Register& a, const Register& b,
                    const AscendC::Reg::MaskReg& mask, const Site& at) {
  compute_register(operation, target, a, b, &mask.predicate,
                   mode == AscendC::Reg::MaskMergeMode::MERGING, at);
}

template <typename SpecificMode>
void in_mode(const SpecificMode* mode, const Operation& operation, const Register& target,
             const Register& a, const Register& b, const AscendC::Reg::MaskReg& mask,
             const Site& at) {
  in_mode(mode->mrgMode, by_algorithm(operation.op, mode->algo), target, a, b, mask, at);
}

}  // namespace opsieve::ascendc

namespace AscendC::Reg {

#define OPSIEVE_UNARY(Name, op, mode)                                                    \
  template <typename = DefaultType, auto kMode = MaskMergeMode::mode, typename U>        \
  void Name(U& dst, const U& src, const MaskReg& mask, OPSIEVE_AT) {                     \
    sieve::in_mode(kMode, {sieve::Op::op}, sieve::held(dst), sieve::held(src), {}, mask, \
                   at(__func__));                                                        \
  }
#define OPSIEVE_BINARY(Name, op)                                                                   \
  template <typename = DefaultType, auto kMode = MaskMergeMode::ZEROING, typename U>               \
  void Name(U& dst, const U& a, const U& b, const MaskReg& mask, OPSIEVE_AT) {                     \
    sieve::in_mode(kMode, {sieve::Op::op}, sieve::held(dst), sieve::held(a), sieve::held(b), mask, \
                   at(__func__));                                                                  \
  }
#define OPSIEVE_WITH_SCALAR(Name, op)                                                             \
  template <typename = DefaultType, typename Value, MaskMergeMode kMode = MaskMergeMode::ZEROING, \
            typename U>                                                                           \
  void Name(U& dst, const U& src, Value value, const MaskReg& mask, OPSIEVE_AT) {                 \
    sieve::in_mode(kMode, {sieve::Op::op}, sieve::held(dst), sieve::held(src),                    \
                   sieve::each_lane<U>(value), mask, at(__func__));                               \
  }
#define OPSIEVE_SHIFT(Name, op)                                                                   \
  template <typename = DefaultType, typename = DefaultType,                                       \
            MaskMergeMode kMode = MaskMergeMode::ZEROING, typename U, typename V>                 \
  void Name(U& dst, const U& src, const V& bits, const MaskReg& mask, OPSIEVE_AT) {               \
    sieve::in_mode(kMode, {sieve::Op::op}, sieve::held(dst), sieve::held(src), sieve::held(bits), \
                   mask, at(__func__));                                                           \
  }
OPSIEVE_UNARY(Abs, kAbs, ZEROING)
OPSIEVE_UNARY(Neg, kNeg, ZEROING)
OPSIEVE_UNARY(Relu, kRelu, ZEROING)
OPSIEVE_UNARY(Not, kNot, ZEROING)
OPSIEVE_UNARY(Exp, kExp, ZEROING)
OPSIEVE_UNARY(Sqrt, kSqrt, ZEROING)
OPSIEVE_UNARY(Ln, kLn, ZEROING)
OPSIEVE_UNARY(Log, kLn, ZEROING)
OPSIEVE_UNARY(Log2, kLog2, ZEROING)
OPSIEVE_UNARY(Log10, kLog10, ZEROING)
OPSIEVE_UNARY(Move, kCopy, MERGING)
OPSIEVE_UNARY(Copy, kCopy, MERGING)
OPSIEVE_BINARY(Add, kAdd)
OPSIEVE_BINARY(Sub, kSub)
OPSIEVE_BINARY(Mul, kMul)
OPSIEVE_BINARY(Div, kDiv)
OPSIEVE_BINARY(Max, kMax)
OPSIEVE_BINARY(Min, kMin)
OPSIEVE_BINARY(And, kAnd)
OPSIEVE_BINARY(Or, kOr)
OPSIEVE_BINARY(Xor, kXor)
OPSIEVE_BINARY(Prelu, kLeakyRelu)
OPSIEVE_BINARY(AbsSub, kAbsSub)
OPSIEVE_BINARY(ExpSub, kExpSub)
OPSIEVE_BINARY(FusedExpSub, kExpSub)
OPSIEVE_BINARY(MulAddDst, kMulAddDst)
OPSIEVE_BINARY(Mula, kMulAddDst)
OPSIEVE_BINARY(MulDstAdd, kMulDstAdd)
OPSIEVE_BINARY(FusedMulDstAdd, kMulDstAdd)
OPSIEVE_WITH_SCALAR(Adds, kAdd)
OPSIEVE_WITH_SCALAR(Muls, kMul)
OPSIEVE_WITH_SCALAR(Maxs, kMax)
OPSIEVE_WITH_SCALAR(Mins, kMin)
OPSIEVE_WITH_SCALAR(LeakyRelu, kLeakyRelu)
OPSIEVE_WITH_SCALAR(Axpy, kMulAddDst)
OPSIEVE_WITH_SCALAR(ShiftLefts, kShiftLeft)
OPSIEVE_WITH_SCALAR(ShiftRights, kShiftRight)
OPSIEVE_SHIFT(ShiftLeft, kShiftLeft)
OPSIEVE_SHIFT(ShiftRight, kShiftRight)
#undef OPSIEVE_SHIFT
#undef OPSIEVE_WITH_SCALAR
#undef OPSIEVE_BINARY
#undef OPSIEVE_UNARY

template <typename = DefaultType, typename U>
void Move(U& dst, const U& src) {
  dst = src;
}
template <typename = DefaultType, typename U>
void Copy(U& dst, const U& src) {
  dst = src;
}

template <typename = DefaultType, typename U>
void Mull(U& low, U& high, const U& a, const U& b, const MaskReg& mask, OPSIEVE_AT) {
  U product;
  Mul(product, a, b, mask, at);
  sieve::in_mode(MaskMergeMode::ZEROING, {sieve::Op::kMulHigh}, sieve::held(high), sieve::held(a),
                 sieve::held(b), mask, at(__func__));
  low = product;
}

template <typename = DefaultType, typename Value, typename U>
void Duplicate(U& dst, Value value, OPSIEVE_AT) {
  sieve::compute_register({sieve::Op::kCopy}, sieve::held(dst), sieve::each_lane<U>(value), {},
                          nullptr, false, at(__func__));
}
template <typename = DefaultType, MaskMergeMode kMode = MaskMergeMode::ZEROING, typename Value,
          typename U, typename = std::enable_if_t<!std::is_same_v<Value, U>>>
void Duplicate(U& dst, Value value, const MaskReg& mask, OPSIEVE_AT) {
  sieve::in_mode(kMode, {sieve::Op::kCopy}, sieve::held(dst), sieve::each_lane<U>(value), {}, mask,
                 at(__func__));
}
template <typename = DefaultType, HighLowPart = HighLowPart::LOWEST,
          MaskMergeMode kMode = MaskMergeMode::ZEROING, typename U>
void Duplicate(U& dst, const U& src, const MaskReg& mask, OPSIEVE_AT) {
  U spread;
  sieve::permute_register(sieve::held(spread), sieve::held(src), {}, at(__func__));
  Move<DefaultType, kMode>(dst, spread, mask, at);
}

template <typename = DefaultType, IndexOrder kOrder = IndexOrder::INCREASE_ORDER, typename Value,
          typename U>
void Arange(U& dst, Value first, OPSIEVE_AT) {
  sieve::sequence_register(sieve::held(dst), sieve::each_lane<U>(first).bits,
                           kOrder == IndexOrder::DECREASE_ORDER, at(__func__));
}

template <typename = DefaultType, typename = DefaultType, const CastTrait& kTrait = castTrait,
          typename U, typename V>
void Cast(U& dst, const V& src, const MaskReg& mask, OPSIEVE_AT) {
  sieve::cast_register({sieve::Op::kCast, sieve::rounding_of(kTrait.roundMode), false,
                        static_cast<sieve::Saturation>(kTrait.satMode)},
                       sieve::held(dst), sieve::held(src), static_cast<int>(kTrait.layoutMode),
                       mask.predicate, kTrait.mrgMode == MaskMergeMode::MERGING, at(__func__));
}

template <typename = DefaultType, RoundMode kRounding = RoundMode::CAST_NONE,
          MaskMergeMode kMode = MaskMergeMode::ZEROING, typename U>
void Truncate(U& dst, const U& src, const MaskReg& mask, OPSIEVE_AT) {
  sieve::in_mode(kMode, {sieve::Op::kWhole, sieve::rounding_of(kRounding)}, sieve::held(dst),
                 sieve::held(src), {}, mask, at(__func__));
}

template <typename = DefaultType, CMPMODE kMode = CMPMODE::EQ, typename U>
void Compare(MaskReg& dst, const U& a, const U& b, const MaskReg& mask, OPSIEVE_AT) {
  sieve::compare_registers(sieve::op_of(kMode), dst.predicate, sieve::held(a), sieve::held(b),
                           mask.predicate, at(__func__));
}
#define OPSIEVE_COMPARE_SCALAR(Name)                                                         \
  template <typename = DefaultType, CMPMODE kMode = CMPMODE::EQ, typename U, typename Value> \
  void Name(MaskReg& dst, const U& src, Value value, const MaskReg& mask, OPSIEVE_AT) {      \
    sieve::compare_registers(sieve::op_of(kMode), dst.predicate, sieve::held(src),           \
                             sieve::each_lane<U>(value), mask.predicate, at(__func__));      \
  }
OPSIEVE_COMPARE_SCALAR(Compares)
OPSIEVE_COMPARE_SCALAR(CompareScalar)
#undef OPSIEVE_COMPARE_SCALAR

template <typename = DefaultType, typename U>
void Select(U& dst, const U& a, const U& b, const MaskReg& mask, OPSIEVE_AT) {
  sieve::select_registers(sieve::held(dst), sieve::held(a), sieve::held(b), mask.predicate,
                          at(__func__));
}

#define OPSIEVE_REDUCE(Name, op, group, ...)                                             \
  template <__VA_ARGS__, MaskMergeMode = MaskMergeMode::ZEROING, typename U, typename V> \
  void Name(U& dst, const V& src, const MaskReg& mask, OPSIEVE_AT) {                     \
    sieve::reduce_register(sieve::op_of(op), sieve::Group::group, sieve::held(dst),      \
                           sieve::held(src), mask.predicate, at(__func__));              \
  }
OPSIEVE_REDUCE(Reduce, kType, kRepeat, ReduceType kType = ReduceType::SUM, typename = DefaultType,
               typename = DefaultType)
OPSIEVE_REDUCE(ReduceDataBlock, kType, kBlock, ReduceType kType = ReduceType::SUM,
               typename = DefaultType)
OPSIEVE_REDUCE(PairReduceElem, ReduceType::SUM, kPair, PairReduce = PairReduce::SUM,
               typename = DefaultType)
OPSIEVE_REDUCE(ReduceSum, ReduceType::SUM, kRepeat, typename = DefaultType, typename = DefaultType)
OPSIEVE_REDUCE(ReduceMax, ReduceType::MAX, kRepeat, typename = DefaultType)
OPSIEVE_REDUCE(ReduceMin, ReduceType::MIN, kRepeat, typename = DefaultType)
OPSIEVE_REDUCE(ReduceSumWithDataBlock, ReduceType::SUM, kBlock, typename = DefaultType)
OPSIEVE_REDUCE(ReduceMaxWithDataBlock, ReduceType::MAX, kBlock, typename = DefaultType)
#undef OPSIEVE_REDUCE

#define OPSIEVE_RESIZE(Name)                                                               \
  template <typename = DefaultType, typename = DefaultType,                                \
            HighLowPart kPart = HighLowPart::LOWEST, typename U, typename V,               \
            typename = typename U::ActualT>                                                \
  void Name(U& dst, const V& src, OPSIEVE_AT) {                                            \
    sieve::resize_lanes(sieve::held(dst), sieve::held(src), kPart == HighLowPart::HIGHEST, \
                        at(__func__));                                                     \
  }
OPSIEVE_RESIZE(Pack)
OPSIEVE_RESIZE(UnPack)
#undef OPSIEVE_RESIZE

#define OPSIEVE_INTERLEAVE(Name, undoes)                                                     \
  template <typename = DefaultType, typename U>                                              \
  void Name(U& low, U& high, const U& a, const U& b, OPSIEVE_AT) {                           \
    sieve::interleave_registers(undoes, sieve::held(low), sieve::held(high), sieve::held(a), \
                                sieve::held(b), at(__func__));                               \
  }
OPSIEVE_INTERLEAVE(Interleave, false)
OPSIEVE_INTERLEAVE(DeInterleave, true)
#undef OPSIEVE_INTERLEAVE

template <typename = DefaultType, typename = DefaultType, typename U, typename V>
void Gather(U& dst, const U& src, const V& indices, OPSIEVE_AT) {
  sieve::permute_register(sieve::held(dst), sieve::held(src), sieve::held(indices), at(__func__));
}

}  // namespace AscendC::Reg
