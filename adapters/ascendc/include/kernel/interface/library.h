// The elementwise functions of the high-level library. The model gives their exact results, rounded
// once, and does not touch their work buffers.
#pragma once

#include "operands.h"

namespace AscendC {

// The model gives the same result for every algorithm.
#define OPSIEVE_ALGORITHMS(Name, ...) \
  enum class Name##Algo{__VA_ARGS__}; \
  struct Name##Config {               \
    Name##Algo algo{};                \
  };
OPSIEVE_ALGORITHMS(Sin, POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION)
OPSIEVE_ALGORITHMS(Cos, POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION)
OPSIEVE_ALGORITHMS(Atan, TAYLOR_EXPANSION, POLYNOMIAL_APPROXIMATION)
OPSIEVE_ALGORITHMS(Erf, PADE_APPROXIMATION, SUBSECTION_POLYNOMIAL_APPROXIMATION)
OPSIEVE_ALGORITHMS(Fmod, NORMAL, ITERATION_COMPENSATION)
#undef OPSIEVE_ALGORITHMS

// Each has forms with and without a work buffer and a count.
#define OPSIEVE_LIBRARY_UNARY(Name, ...)                                                        \
  template <typename T, bool = false, const auto & ...>                                         \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, OPSIEVE_AT) { \
    sieve::elementwise({sieve::Op::__VA_ARGS__}, sieve::tensor(dst), sieve::tensor(src), {},    \
                       sieve::leading(count), at(__func__));                                    \
  }                                                                                             \
  template <typename T, bool = false, const auto & ...>                                         \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>&,  \
            uint32_t count, OPSIEVE_AT) {                                                       \
    Name(dst, src, count, at);                                                                  \
  }                                                                                             \
  template <typename T, bool = false, const auto & ...>                                         \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src,                               \
            const LocalTensor<uint8_t>& = {}, OPSIEVE_AT) {                                     \
    Name(dst, src, src.GetSize(), at);                                                          \
  }                                                                                             \
  OPSIEVE_ADDRESSABLE(Name, (dst, src, count), const Tensor& src, uint32_t count)

#define OPSIEVE_LIBRARY_BINARY(Name, op)                                                     \
  template <typename T, bool = false, const auto & ...>                                      \
  void Name(const LocalTensor<T>& dst, const sieve::Source<T>& a, const sieve::Source<T>& b, \
            uint32_t count, OPSIEVE_AT) {                                                    \
    sieve::elementwise({sieve::Op::op}, sieve::tensor(dst), a.operand, b.operand,            \
                       sieve::leading(count), at(__func__));                                 \
  }                                                                                          \
  template <typename T, bool = false, const auto & ...>                                      \
  void Name(const LocalTensor<T>& dst, const sieve::Source<T>& a, const sieve::Source<T>& b, \
            const LocalTensor<uint8_t>&, uint32_t count, OPSIEVE_AT) {                       \
    Name(dst, a, b, count, at);                                                              \
  }                                                                                          \
  template <typename T, bool = false, const auto & ...>                                      \
  void Name(const LocalTensor<T>& dst, const sieve::Source<T>& a, const sieve::Source<T>& b, \
            const LocalTensor<uint8_t>& = {}, OPSIEVE_AT) {                                  \
    Name(dst, a, b, dst.GetSize(), at);                                                      \
  }

OPSIEVE_LIBRARY_UNARY(Log, kLn)
OPSIEVE_LIBRARY_UNARY(Log2, kLog2)
OPSIEVE_LIBRARY_UNARY(Log10, kLog10)
OPSIEVE_LIBRARY_UNARY(Sigmoid, kSigmoid)
OPSIEVE_LIBRARY_UNARY(Silu, kSilu)
OPSIEVE_LIBRARY_UNARY(Gelu, kGelu)
OPSIEVE_LIBRARY_UNARY(Erf, kErf)
OPSIEVE_LIBRARY_UNARY(Erfc, kErfc)
OPSIEVE_LIBRARY_UNARY(Sin, kSin)
OPSIEVE_LIBRARY_UNARY(Cos, kCos)
OPSIEVE_LIBRARY_UNARY(Tan, kTan)
OPSIEVE_LIBRARY_UNARY(Asin, kAsin)
OPSIEVE_LIBRARY_UNARY(Acos, kAcos)
OPSIEVE_LIBRARY_UNARY(Atan, kAtan)
OPSIEVE_LIBRARY_UNARY(Sinh, kSinh)
OPSIEVE_LIBRARY_UNARY(Cosh, kCosh)
OPSIEVE_LIBRARY_UNARY(Tanh, kTanh)
OPSIEVE_LIBRARY_UNARY(Asinh, kAsinh)
OPSIEVE_LIBRARY_UNARY(Acosh, kAcosh)
OPSIEVE_LIBRARY_UNARY(Atanh, kAtanh)
OPSIEVE_LIBRARY_UNARY(Sign, kSign)
OPSIEVE_LIBRARY_UNARY(Frac, kFrac)
OPSIEVE_LIBRARY_UNARY(Floor, kWhole, sieve::Rounding::kFloor)
OPSIEVE_LIBRARY_UNARY(Ceil, kWhole, sieve::Rounding::kCeil)
OPSIEVE_LIBRARY_UNARY(Trunc, kWhole, sieve::Rounding::kZero)
OPSIEVE_LIBRARY_UNARY(Round, kWhole, sieve::Rounding::kEven)
OPSIEVE_LIBRARY_BINARY(Power, kPower)
OPSIEVE_LIBRARY_BINARY(Fmod, kFmod)
OPSIEVE_LIBRARY_BINARY(Xor, kXor)
#undef OPSIEVE_LIBRARY_BINARY
#undef OPSIEVE_LIBRARY_UNARY

template <typename T, bool kIsPrecise, bool kIsFast>
void Gelu(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, OPSIEVE_AT) {
  Gelu(dst, src, count, at);
}

#define OPSIEVE_CLAMP(Name, op)                                                                \
  template <typename T, bool = false>                                                          \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, sieve::Same<T> limit,        \
            uint32_t count, OPSIEVE_AT) {                                                      \
    sieve::elementwise({sieve::Op::op}, sieve::tensor(dst), sieve::tensor(src),                \
                       sieve::scalar(limit), sieve::leading(count), at(__func__));             \
  }                                                                                            \
  template <typename T, bool = false>                                                          \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>&, \
            sieve::Same<T> limit, uint32_t count, OPSIEVE_AT) {                                \
    Name(dst, src, limit, count, at);                                                          \
  }
OPSIEVE_CLAMP(ClampMax, kMin)
OPSIEVE_CLAMP(ClampMin, kMax)
#undef OPSIEVE_CLAMP

#define OPSIEVE_PROGRESSION(Name)                                                                \
  template <typename T>                                                                          \
  void Name(const LocalTensor<T>& dst, sieve::Same<T> first, sieve::Same<T> step, int32_t count, \
            OPSIEVE_AT) {                                                                        \
    sieve::sequence(sieve::tensor(dst), sieve::to_bits(first), sieve::to_bits(step),             \
                    sieve::leading(count), at(__func__));                                        \
  }
OPSIEVE_PROGRESSION(Arange)
OPSIEVE_PROGRESSION(ArithProgression)
#undef OPSIEVE_PROGRESSION

}  // namespace AscendC
