// The vector functions that give one result for each element. Each has a form with a count, and a
// form with a mask, repeats and strides.
#pragma once

#include "operands.h"

namespace opsieve::ascendc {

inline void unary(const Operation& operation, Operand target, Operand a, const Operand& b,
                  const Extent& extent, const AscendC::UnaryRepeatParams& strides, const Site& at) {
  target.block_stride = strides.dstBlkStride;
  target.repeat_stride = strides.dstRepStride;
  a.block_stride = strides.srcBlkStride;
  a.repeat_stride = strides.srcRepStride;
  elementwise(operation, target, a, b, extent, at);
}

template <typename T, typename U>
void binary(const Operation& operation, const AscendC::LocalTensor<T>& target,
            const AscendC::LocalTensor<U>& a, const AscendC::LocalTensor<U>& b,
            const Extent& extent, const AscendC::BinaryRepeatParams& strides, const Site& at) {
  elementwise(operation, tensor(target, strides.dstBlkStride, strides.dstRepStride),
              tensor(a, strides.src0BlkStride, strides.src0RepStride),
              tensor(b, strides.src1BlkStride, strides.src1RepStride), extent, at);
}

template <Op kOp, typename T>
struct Expression {
  template <typename U>
  void into(const AscendC::LocalTensor<U>& target) const {
    const Site at = Site::here()("An operator of LocalTensor");
    if (kOp >= Op::kLess)
      return compare(kOp, &target.place, tensor(a), tensor(b), leading(a.GetSize()), at);
    elementwise({kOp}, tensor(target), tensor(a), tensor(b), leading(target.GetSize()), at);
  }
  AscendC::LocalTensor<T> a;
  AscendC::LocalTensor<T> b;
};

}  // namespace opsieve::ascendc

namespace AscendC {

// The arguments after the operation are further template parameters, each after a comma.
#define OPSIEVE_UNARY(Name, operation, ...)                                             \
  template <typename T __VA_ARGS__>                                                     \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const int32_t& count, \
            OPSIEVE_AT) {                                                               \
    sieve::elementwise({operation}, sieve::tensor(dst), sieve::tensor(src), {},         \
                       sieve::leading(count), at(__func__));                            \
  }                                                                                     \
  template <typename T, bool kSetsMask = true __VA_ARGS__>                              \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, sieve::Mask mask,     \
            uint8_t repeats, const UnaryRepeatParams& strides, OPSIEVE_AT) {            \
    sieve::unary({operation}, sieve::tensor(dst), sieve::tensor(src), {},               \
                 mask.over<T>(repeats, kSetsMask), strides, at(__func__));              \
  }                                                                                     \
  OPSIEVE_ADDRESSABLE(Name, (dst, src, count), const Tensor& src, const int32_t& count)

#define OPSIEVE_BINARY(Name, operation, ...)                                                    \
  template <typename T __VA_ARGS__>                                                             \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,  \
            const int32_t& count, OPSIEVE_AT) {                                                 \
    sieve::binary({operation}, dst, src0, src1, sieve::leading(count), {}, at(__func__));       \
  }                                                                                             \
  template <typename T, bool kSetsMask = true __VA_ARGS__>                                      \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,  \
            sieve::Mask mask, uint8_t repeats, const BinaryRepeatParams& strides, OPSIEVE_AT) { \
    sieve::binary({operation}, dst, src0, src1, mask.over<T>(repeats, kSetsMask), strides,      \
                  at(__func__));                                                                \
  }                                                                                             \
  OPSIEVE_ADDRESSABLE(Name, (dst, a, b, count), const Tensor& a, const Tensor& b,               \
                      const int32_t& count)

// On the 950, the scalar may come first, or be the first element of a tensor.
#define OPSIEVE_WITH_SCALAR(Name, op)                                                          \
  template <typename T, bool kSetsMask = true>                                                 \
  void Name(const LocalTensor<T>& dst, const sieve::Source<T>& a, const sieve::Source<T>& b,   \
            const int32_t& count, OPSIEVE_AT) {                                                \
    sieve::elementwise({sieve::Op::op}, sieve::tensor(dst), a.operand, b.beside(a),            \
                       sieve::leading(count, kSetsMask), at(__func__));                        \
  }                                                                                            \
  template <typename T, bool kSetsMask = true>                                                 \
  void Name(const LocalTensor<T>& dst, const sieve::Source<T>& a, const sieve::Source<T>& b,   \
            sieve::Mask mask, uint8_t repeats, const UnaryRepeatParams& strides, OPSIEVE_AT) { \
    sieve::unary({sieve::Op::op}, sieve::tensor(dst), a.operand,                               \
                 b.beside(a, strides.srcBlkStride, strides.srcRepStride),                      \
                 mask.over<T>(repeats, kSetsMask), strides, at(__func__));                     \
  }                                                                                            \
  template <typename T, bool kSetsMask = true>                                                 \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const sieve::Same<T>& value, \
            const int32_t& count, OPSIEVE_AT) {                                                \
    Name<T, kSetsMask>(dst, sieve::Either<T>(src), sieve::Either<T>(value), count, at);        \
  }                                                                                            \
  OPSIEVE_ADDRESSABLE(Name, (dst, src, value, count), const Tensor& src,                       \
                      const typename Tensor::PrimType& value, const int32_t& count)

#define OPSIEVE_CONFIGURED(FAMILY, Name, NAME)                          \
  FAMILY(Name, sieve::by_algorithm(sieve::Op::k##Name, kConfig.algo), , \
         const Name##Config& kConfig = DEFAULT_##NAME##_CONFIG)

OPSIEVE_UNARY(Abs, sieve::Op::kAbs, )
OPSIEVE_UNARY(Relu, sieve::Op::kRelu, )
OPSIEVE_UNARY(Not, sieve::Op::kNot, )
OPSIEVE_CONFIGURED(OPSIEVE_UNARY, Exp, EXP)
OPSIEVE_CONFIGURED(OPSIEVE_UNARY, Ln, LN)
OPSIEVE_CONFIGURED(OPSIEVE_UNARY, Sqrt, SQRT)
OPSIEVE_CONFIGURED(OPSIEVE_UNARY, Rsqrt, RSQRT)
OPSIEVE_CONFIGURED(OPSIEVE_UNARY, Reciprocal, RECIPROCAL)
OPSIEVE_CONFIGURED(OPSIEVE_BINARY, Div, DIV)
OPSIEVE_BINARY(Add, sieve::Op::kAdd, )
OPSIEVE_BINARY(Sub, sieve::Op::kSub, )
OPSIEVE_BINARY(Mul, sieve::Op::kMul, )
OPSIEVE_BINARY(Max, sieve::Op::kMax, )
OPSIEVE_BINARY(Min, sieve::Op::kMin, )
OPSIEVE_BINARY(And, sieve::Op::kAnd, )
OPSIEVE_BINARY(Or, sieve::Op::kOr, )
OPSIEVE_BINARY(AddRelu, sieve::Op::kAddRelu, )
OPSIEVE_BINARY(SubRelu, sieve::Op::kSubRelu, )
OPSIEVE_BINARY(FusedMulAdd, sieve::Op::kMulDstAdd, )
OPSIEVE_BINARY(MulAddRelu, sieve::Op::kMulDstAddRelu, )
OPSIEVE_BINARY(FusedMulAddRelu, sieve::Op::kMulDstAddRelu, )
OPSIEVE_WITH_SCALAR(Adds, kAdd)
OPSIEVE_WITH_SCALAR(Muls, kMul)
OPSIEVE_WITH_SCALAR(Maxs, kMax)
OPSIEVE_WITH_SCALAR(Mins, kMin)
OPSIEVE_WITH_SCALAR(LeakyRelu, kLeakyRelu)
OPSIEVE_WITH_SCALAR(ShiftLeft, kShiftLeft)
OPSIEVE_WITH_SCALAR(ShiftRight, kShiftRight)
#if __NPU_ARCH__ == 3510
OPSIEVE_UNARY(Neg, sieve::Op::kNeg, )
OPSIEVE_BINARY(Prelu, sieve::Op::kLeakyRelu, )
OPSIEVE_BINARY(AbsSub, sieve::Op::kAbsSub, )
OPSIEVE_BINARY(ExpSub, sieve::Op::kExpSub, )
OPSIEVE_WITH_SCALAR(Subs, kSub)
OPSIEVE_WITH_SCALAR(Divs, kDiv)
OPSIEVE_WITH_SCALAR(Ands, kAnd)
OPSIEVE_WITH_SCALAR(Ors, kOr)

template <typename T, RoundMode kMode>
void Truncate(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, OPSIEVE_AT) {
  sieve::elementwise({sieve::Op::kWhole, sieve::rounding_of(kMode)}, sieve::tensor(dst),
                     sieve::tensor(src), {}, sieve::leading(count), at(__func__));
}
template <typename T>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, OPSIEVE_AT) {
  sieve::elementwise({sieve::Op::kCopy}, sieve::tensor(dst), sieve::tensor(src), {},
                     sieve::leading(count), at(__func__));
}
#endif
#undef OPSIEVE_CONFIGURED
#undef OPSIEVE_WITH_SCALAR
#undef OPSIEVE_BINARY
#undef OPSIEVE_UNARY

#define OPSIEVE_OPERATOR(symbol, op)                                             \
  template <typename T>                                                          \
  sieve::Expression<sieve::Op::op, T> operator symbol(const LocalTensor<T>& a,   \
                                                      const LocalTensor<T>& b) { \
    return {a, b};                                                               \
  }
OPSIEVE_OPERATOR(+, kAdd)
OPSIEVE_OPERATOR(-, kSub)
OPSIEVE_OPERATOR(*, kMul)
OPSIEVE_OPERATOR(/, kDiv)
OPSIEVE_OPERATOR(&, kAnd)
OPSIEVE_OPERATOR(|, kOr)
OPSIEVE_OPERATOR(<, kLess)
OPSIEVE_OPERATOR(>, kGreater)
OPSIEVE_OPERATOR(==, kEqual)
OPSIEVE_OPERATOR(<=, kLessEqual)
OPSIEVE_OPERATOR(>=, kGreaterEqual)
OPSIEVE_OPERATOR(!=, kUnequal)
#undef OPSIEVE_OPERATOR

template <typename T, bool kSetsMask = true>
void ShiftRight(const LocalTensor<T>& dst, const LocalTensor<T>& src, const sieve::Same<T>& bits,
                sieve::Mask mask, uint8_t repeats, const UnaryRepeatParams& strides, bool rounds,
                OPSIEVE_AT) {
  const bool is_rounded = rounds && std::is_signed_v<T>;
  sieve::unary({is_rounded ? sieve::Op::kShiftRightRounding : sieve::Op::kShiftRight},
               sieve::tensor(dst), sieve::tensor(src), sieve::scalar(bits),
               mask.over<T>(repeats, kSetsMask), strides, at(__func__));
}

template <typename T, typename U>
void MulAddDst(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1,
               const int32_t& count, OPSIEVE_AT) {
  sieve::binary({sieve::Op::kMulAddDst}, dst, src0, src1, sieve::leading(count), {}, at(__func__));
}
template <typename T, typename U, bool kSetsMask = true>
void MulAddDst(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1,
               sieve::Mask mask, uint8_t repeats, const BinaryRepeatParams& strides, OPSIEVE_AT) {
  sieve::binary({sieve::Op::kMulAddDst}, dst, src0, src1, mask.over<T>(repeats, kSetsMask), strides,
                at(__func__));
}

template <typename T, typename U>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const sieve::Same<U>& factor,
          const int32_t& count, OPSIEVE_AT) {
  sieve::elementwise({sieve::Op::kMulAddDst}, sieve::tensor(dst), sieve::tensor(src),
                     sieve::scalar(factor), sieve::leading(count), at(__func__));
}
template <typename T, typename U, bool kSetsMask = true>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const sieve::Same<U>& factor,
          sieve::Mask mask, uint8_t repeats, const UnaryRepeatParams& strides, OPSIEVE_AT) {
  sieve::unary({sieve::Op::kMulAddDst}, sieve::tensor(dst), sieve::tensor(src),
               sieve::scalar(factor), mask.over<T>(repeats, kSetsMask), strides, at(__func__));
}

template <typename T, typename U>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, const RoundMode& mode,
          uint32_t count, OPSIEVE_AT) {
  sieve::elementwise(
      {std::is_same_v<T, U> ? sieve::Op::kWhole : sieve::Op::kCast, sieve::rounding_of(mode)},
      sieve::tensor(dst), sieve::tensor(src), {}, sieve::leading(count), at(__func__));
}
template <typename T, typename U, bool kSetsMask = true>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, const RoundMode& mode,
          sieve::Mask mask, uint8_t repeats, const UnaryRepeatParams& strides, OPSIEVE_AT) {
  sieve::unary(
      {std::is_same_v<T, U> ? sieve::Op::kWhole : sieve::Op::kCast, sieve::rounding_of(mode)},
      sieve::tensor(dst), sieve::tensor(src), {}, mask.over<T, U>(repeats, kSetsMask), strides,
      at(__func__));
}
// The factor of a cast from int32_t to half.
inline void SetDeqScale(half scale) {
  sieve::setting(sieve::Setting::kDequantScale) = sieve::to_bits(scale);
}

template <typename T>
void Duplicate(const LocalTensor<T>& dst, const sieve::Source<T>& value, const int32_t& count,
               OPSIEVE_AT) {
  sieve::elementwise({sieve::Op::kCopy}, sieve::tensor(dst), value.beside(dst), {},
                     sieve::leading(count), at(__func__));
}
template <typename T, bool kSetsMask = true>
void Duplicate(const LocalTensor<T>& dst, const sieve::Same<T>& value, sieve::Mask mask,
               uint8_t repeats, uint16_t block_stride, uint8_t repeat_stride, OPSIEVE_AT) {
  sieve::elementwise({sieve::Op::kCopy}, sieve::tensor(dst, block_stride, repeat_stride),
                     sieve::scalar(value), {}, mask.over<T>(repeats, kSetsMask), at(__func__));
}

template <typename T>
void CreateVecIndex(const LocalTensor<T>& dst, const sieve::Same<T>& first, uint32_t count,
                    OPSIEVE_AT) {
  sieve::sequence(sieve::tensor(dst), sieve::to_bits(first), sieve::to_bits(static_cast<T>(1)),
                  sieve::leading(count), at(__func__));
}
template <typename T>
void CreateVecIndex(const LocalTensor<T>& dst, const sieve::Same<T>& first, sieve::Mask mask,
                    uint8_t repeats, uint16_t block_stride, uint8_t repeat_stride, OPSIEVE_AT) {
  sieve::sequence(sieve::tensor(dst, block_stride, repeat_stride), sieve::to_bits(first),
                  sieve::to_bits(static_cast<T>(1)), mask.over<T>(repeats), at(__func__));
}

}  // namespace AscendC
