// What the vendor's compiler provides without a header: keywords, macros and number types.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

#include "../model/instructions.h"

#if __NPU_ARCH__ == 2201
#define __CCE_AICORE__ 220
#define __DAV_C220_VEC__ 1
#elif __NPU_ARCH__ == 3510
#define __CCE_AICORE__ 310
#define __DAV_C310__ 1
#define __DAV_C310_VEC__ 1
#else
#error "Define __NPU_ARCH__ as 2201 for the A2, or as 3510 for the 950."
#endif
#define __DAV_VEC__ 1

#define __aicore__
#define __host_aicore__
#define __global__
#define __vector__
#define __gm__
#define __ubuf__
#define __local_mem__
#define __simd_vf__
#define __simd_callee__
#define __no_simd_vf_fusion__
#define __VEC_SCOPE__
#define __BLOCK_LOCAL__
#define __forceinline__ inline
#define __noinline__
#define __inout_pipe__(...)
#define __in_pipe__(...)
#define __out_pipe__(...)
#define GM_ADDR uint8_t*
#define ASCEND_IS_AIV constexpr(true)
#define ASCEND_IS_AIC constexpr(false)
#define ASCEND_IS_NOT_AIV constexpr(false)
#define ASCEND_IS_NOT_AIC constexpr(true)
#define likely(condition) (condition)
#define unlikely(condition) (condition)

// The last parameter of each function that the model may have to blame.
#define OPSIEVE_AT ::opsieve::ascendc::Site at = ::opsieve::ascendc::Site::here()

enum pipe_t { PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_ALL, PIPE_FIX = 10 };
enum event_t : int8_t {
  EVENT_ID0,
  EVENT_ID1,
  EVENT_ID2,
  EVENT_ID3,
  EVENT_ID4,
  EVENT_ID5,
  EVENT_ID6,
  EVENT_ID7,
};

namespace opsieve::ascendc {

constexpr bool kIs950 = __NPU_ARCH__ == 3510;

// A number that the CPU has no type for.
template <Type kType, typename Bits = uint8_t>
struct Number {
  Number() = default;
  template <typename Value, typename = decltype(static_cast<float>(std::declval<Value>()))>
  constexpr Number(Value value) : bits(from(static_cast<float>(value))) {}
  constexpr operator float() const {
    if constexpr (kType == Type::kBfloat16) return __builtin_bit_cast(float, uint32_t{bits} << 16);
    return static_cast<float>(decode(kType, bits));
  }

  static constexpr Bits from(float value) {
    if constexpr (kType != Type::kBfloat16) return static_cast<Bits>(encode(kType, value));
    const auto wide = __builtin_bit_cast(uint32_t, value);
    if ((wide & 0x7fffffff) > 0x7f800000) return static_cast<Bits>(0x7fff);
    return static_cast<Bits>((wide + 0x7fff + (wide >> 16 & 1)) >> 16);
  }

  Bits bits;
};

template <typename T>
constexpr Type integer_type() {
  constexpr int kSize = sizeof(T) == 1 ? 0 : sizeof(T) == 2 ? 1 : sizeof(T) == 4 ? 2 : 3;
  return static_cast<Type>(static_cast<int>(Type::kInt8) + 2 * kSize + !std::is_signed_v<T>);
}

}  // namespace opsieve::ascendc

#if defined(__aarch64__) && !defined(__clang__) && __GNUC__ < 13
using half = __fp16;
#else
using half = _Float16;
#endif
using float16_t = half;
using float32_t = float;
using bfloat16_t = opsieve::ascendc::Number<opsieve::ascendc::Type::kBfloat16, uint16_t>;
using hifloat8_t = opsieve::ascendc::Number<opsieve::ascendc::Type::kHifloat8>;
using fp8_e4m3fn_t = opsieve::ascendc::Number<opsieve::ascendc::Type::kE4M3>;
using fp8_e5m2_t = opsieve::ascendc::Number<opsieve::ascendc::Type::kE5M2>;
using fp8_e8m0_t = opsieve::ascendc::Number<opsieve::ascendc::Type::kE8M0>;
using fp4x2_e2m1_t = opsieve::ascendc::Number<opsieve::ascendc::Type::kE2M1>;
using fp4x2_e1m2_t = opsieve::ascendc::Number<opsieve::ascendc::Type::kE1M2>;
using float8_e4m3_t = fp8_e4m3fn_t;
using float8_e5m2_t = fp8_e5m2_t;
using float8_e8m0_t = fp8_e8m0_t;
using float4_e2m1x2_t = fp4x2_e2m1_t;
using float4_e1m2x2_t = fp4x2_e1m2_t;
struct int4x2_t {
  uint8_t bits;
};

namespace opsieve::ascendc {

// Any other type can only be moved, as an integer of its size.
template <typename T>
constexpr Type kTypeOf = integer_type<T>();
template <Type kType, typename Bits>
constexpr Type kTypeOf<Number<kType, Bits>> = kType;
template <>
inline constexpr Type kTypeOf<int4x2_t> = Type::kInt4;
template <>
inline constexpr Type kTypeOf<half> = Type::kHalf;
template <>
inline constexpr Type kTypeOf<float> = Type::kFloat;
template <>
inline constexpr Type kTypeOf<double> = Type::kDouble;

template <typename T>
constexpr int kBitsOf = bits_of(kTypeOf<T>) < 8 ? 4 : 8 * sizeof(T);

template <typename T>
uint64_t to_bits(const T& value) {
  uint64_t bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  return bits;
}

template <typename T>
T from_bits(uint64_t bits) {
  T value;
  __builtin_memcpy(static_cast<void*>(&value), &bits, sizeof value);
  return value;
}

// A parameter of this type takes no part in deduction.
template <typename T>
using Same = typename std::enable_if<true, T>::type;

constexpr Pipe pipe_of(pipe_t pipe) {
  switch (pipe) {
    case PIPE_S: return Pipe::kScalar;
    case PIPE_V: return Pipe::kVector;
    case PIPE_MTE2: return Pipe::kCopyIn;
    case PIPE_MTE3: return Pipe::kCopyOut;
    case PIPE_ALL: return Pipe::kAll;
    default: return Pipe::kCube;
  }
}

}  // namespace opsieve::ascendc

namespace AscendC {

// A kernel's own names must not collide with ours, so all of ours are behind this one.
namespace sieve = ::opsieve::ascendc;

using int4b_t = sieve::Number<sieve::Type::kInt4>;
using ::fp4x2_e1m2_t;
using ::fp4x2_e2m1_t;
using ::fp8_e4m3fn_t;
using ::fp8_e5m2_t;
using ::fp8_e8m0_t;

constexpr int32_t MIX = 0;
constexpr int32_t AIC = 1;
constexpr int32_t AIV = 2;

constexpr uint16_t ONE_BLK_SIZE = 32;
constexpr uint16_t ONE_REPEAT_BYTE_SIZE = 256;
constexpr uint8_t ONE_BYTE_BIT_SIZE = 8;
constexpr uint8_t MAX_REPEAT_TIMES = 255;
constexpr uint8_t DEFAULT_REPEAT_STRIDE = 8;
constexpr uint8_t HALF_DEFAULT_REPEAT_STRIDE = 4;
constexpr uint8_t ONE_FOURTH_DEFAULT_REPEAT_STRIDE = 2;
constexpr int32_t DEFAULT_BLK_NUM = 8;
constexpr int32_t DEFAULT_BLK_STRIDE = 1;
constexpr int32_t ONE_BLK_FLOAT_NUM = 8;
constexpr int32_t ONE_BLK_HALF_NUM = 16;
constexpr int32_t ONE_REPEAT_FLOAT_SIZE = 64;
constexpr int32_t ONE_REPEAT_HALF_SIZE = 128;
constexpr int32_t B16_DATA_NUM_PER_BLOCK = 16;
constexpr int32_t B32_DATA_NUM_PER_BLOCK = 8;
constexpr int32_t B16_DATA_NUM_PER_REPEAT = 128;
constexpr int32_t B32_DATA_NUM_PER_REPEAT = 64;
constexpr int32_t B16_BYTE_SIZE = 2;
constexpr int32_t B32_BYTE_SIZE = 4;
constexpr int32_t BLOCK_CUBE = 16;
constexpr int32_t NCHW_CONV_ADDR_LIST_SIZE = 16;
constexpr uint64_t FULL_MASK = UINT64_MAX;
constexpr uint64_t MASK_PLACEHOLDER = 0;
constexpr uint64_t MASK_PLACEHOLDER_LIST[2] = {};
constexpr uint32_t TOTAL_UB_SIZE = (sieve::kIs950 ? 248 : 192) * 1024;
#if __NPU_ARCH__ == 3510
constexpr uint32_t VECTOR_REG_WIDTH = 256;
#endif

// In the order of sieve::Rounding.
enum class RoundMode : int8_t {
  UNKNOWN = -1,
  CAST_NONE,
  CAST_RINT,
  CAST_FLOOR,
  CAST_CEIL,
  CAST_ROUND,
  CAST_TRUNC,
  CAST_ODD,
  CAST_HYBRID,
};
enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class ReduceType { SUM, MAX, MIN };

template <typename T>
using PrimT = T;
template <typename T, typename U>
struct IsSameType : std::is_same<T, U> {};
template <bool kCondition, typename T, typename U>
struct Conditional : std::conditional<kCondition, T, U> {};
template <typename T, typename... Types>
constexpr bool SupportType() {
  return (std::is_same_v<T, Types> || ...);
}

namespace Std {
using std::bool_constant, std::false_type, std::integral_constant, std::true_type;
using std::conditional, std::conditional_t, std::enable_if, std::enable_if_t;
using std::is_base_of, std::is_convertible, std::is_same, std::is_same_v;
using std::is_floating_point, std::is_integral, std::is_integral_v, std::is_unsigned;
using std::remove_const, std::remove_cv, std::remove_cv_t, std::remove_reference;
template <typename T, typename... Types>
constexpr bool is_one_of_v = SupportType<T, Types...>();
template <typename T, typename U>
constexpr T min(const T a, const U b) {
  return a < b ? a : b;
}
template <typename T, typename U>
constexpr T max(const T a, const U b) {
  return a > b ? a : b;
}
}  // namespace Std

}  // namespace AscendC

constexpr int32_t g_coreType = AscendC::AIV;

namespace opsieve::ascendc {

constexpr Rounding rounding_of(AscendC::RoundMode mode) {
  return mode == AscendC::RoundMode::UNKNOWN ? Rounding::kNone : static_cast<Rounding>(mode);
}
constexpr Op op_of(AscendC::CMPMODE mode) {
  return static_cast<Op>(static_cast<int>(Op::kLess) + static_cast<int>(mode));
}
constexpr Op op_of(AscendC::ReduceType type) {
  using AscendC::ReduceType;
  return type == ReduceType::SUM ? Op::kAdd : type == ReduceType::MAX ? Op::kMax : Op::kMin;
}

}  // namespace opsieve::ascendc
