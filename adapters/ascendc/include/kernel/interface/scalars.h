// The functions of the scalar unit: the core's identity, its settings, and scalar arithmetic.
#pragma once

#include "tensors.h"

enum KernelMetaType {
  KERNEL_TYPE_AIV_ONLY,
  KERNEL_TYPE_MIX_AIV_1_0,
  KERNEL_TYPE_AICORE,
  KERNEL_TYPE_VECTORCORE,
  KERNEL_TYPE_MIX_AICORE,
  KERNEL_TYPE_MIX_VECTOR_CORE,
  KERNEL_TYPE_AIC_ONLY,
  KERNEL_TYPE_MIX_AIC_1_0,
  KERNEL_TYPE_MIX_AIC_1_1,
  KERNEL_TYPE_MIX_AIC_1_2,
};

namespace opsieve::ascendc {

inline void require_vector_task(KernelMetaType type, OPSIEVE_AT) {
  if (type >= KERNEL_TYPE_AIC_ONLY) unsupported("the cube core", at("KERNEL_TASK_TYPE_DEFAULT"));
}

template <Setting kSetting>
struct Builtin {
  operator int64_t() const { return setting(kSetting); }
};

template <typename T>
void set_atomic(Op op) {
  setting(Setting::kAtomic) = static_cast<uint64_t>(op);
  setting(Setting::kAtomicType) = static_cast<uint64_t>(kTypeOf<T>);
}

constexpr uint64_t bit_range(int first, int last) {
  return ((uint64_t{2} << (last - first)) - 1) << first;
}

}  // namespace opsieve::ascendc

#define KERNEL_TASK_TYPE_DEFAULT(type) ::opsieve::ascendc::require_vector_task(type)
#define KERNEL_TASK_TYPE(key, type)
#define ascendc_assert(condition, ...) \
  ((condition) ? void()                \
               : ::opsieve::ascendc::trap(::opsieve::ascendc::Site::here()("An assertion")))
// The vendor's compiler drops these outside its debugging modes.
#define ASCENDC_ASSERT(...)
#define ASCENDC_DEBUG_ASSERT(...)
#define ASSERT(...)
#define KERNEL_LOG(...)
#define PRELOAD(...)

inline constexpr opsieve::ascendc::Builtin<opsieve::ascendc::Setting::kCore> block_idx;
inline constexpr opsieve::ascendc::Builtin<opsieve::ascendc::Setting::kCores> block_num;
inline int64_t get_block_idx() { return block_idx; }
inline int64_t get_block_num() { return block_num; }

namespace AscendC {

inline int64_t GetBlockIdx() { return block_idx; }
inline int64_t GetBlockNum() { return block_num; }
inline int64_t GetSubBlockIdx() { return 0; }
inline int64_t GetSubBlockNum() { return 1; }
inline int64_t GetTaskRatio() { return 1; }
inline int64_t GetTaskRation() { return 1; }
inline int64_t GetSystemCycle() { return ++sieve::setting(sieve::Setting::kCycle); }
constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }
constexpr uint32_t GetUBSizeInBytes() { return TOTAL_UB_SIZE; }
constexpr uint32_t GetVecLen() { return sieve::kVectorBytes; }

inline uint8_t* GetSysWorkSpacePtr() { return sieve::workspace(false); }
inline uint8_t* GetUserWorkspace(const uint8_t*) { return sieve::workspace(true); }
inline void SetSysWorkspace(const uint8_t*) {}
inline void SetSysWorkspaceForce(const uint8_t*) {}
inline void InitSocState() {}
[[noreturn]] inline void Trap(OPSIEVE_AT) { sieve::trap(at(__func__)); }

// The model has no caches, and a fuzzer has no reader for prints.
enum class CacheLine : uint64_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : uint64_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };
template <typename T, CacheLine, DcciDst = DcciDst::CACHELINE_ALL, typename Tensor>
void DataCacheCleanAndInvalid(const Tensor&) {}
template <typename T>
void DataCachePreload(const GlobalTensor<uint64_t>&, T) {}
inline void ICachePreLoad(int64_t) {}
inline void NdDmaDci() {}
template <typename T>
void OOMCheckAddrRange(T*, uint64_t) {}
template <typename... Arguments>
void PRINTF(const char*, const Arguments&...) {}
template <typename Tensor, typename... Arguments>
void DumpTensor(const Tensor&, const Arguments&...) {}
template <typename... Arguments>
void printf(const char*, const Arguments&...) {}

template <int8_t kFirst, int8_t kLast>
int64_t GetCtrlSpr() {
  return (sieve::setting(sieve::Setting::kControl) & sieve::bit_range(kFirst, kLast)) >> kFirst;
}
template <int8_t kFirst, int8_t kLast>
void SetCtrlSpr(int64_t value) {
  constexpr uint64_t kBits = sieve::bit_range(kFirst, kLast);
  uint64_t& control = sieve::setting(sieve::Setting::kControl);
  control = (control & ~kBits) | (static_cast<uint64_t>(value) << kFirst & kBits);
}

template <typename T>
void SetAtomicAdd() {
  sieve::set_atomic<T>(sieve::Op::kAdd);
}
template <typename T>
void SetAtomicMax() {
  sieve::set_atomic<T>(sieve::Op::kMax);
}
template <typename T>
void SetAtomicMin() {
  sieve::set_atomic<T>(sieve::Op::kMin);
}
template <typename T>
void SetAtomicType() {
  sieve::setting(sieve::Setting::kAtomicType) = static_cast<uint64_t>(sieve::kTypeOf<T>);
}
inline void SetAtomicNone() { sieve::set_atomic<float>(sieve::Op::kCopy); }
inline void DisableDmaAtomic() { SetAtomicNone(); }

#define OPSIEVE_ATOMIC(Name, op)                                                              \
  template <typename T>                                                                       \
  T Name(std::add_pointer_t<T> address, T value, OPSIEVE_AT) {                                \
    return sieve::from_bits<T>(sieve::update_global({address, address}, sieve::Op::op,        \
                                                    sieve::kTypeOf<T>, sieve::to_bits(value), \
                                                    at(__func__)));                           \
  }
#if __NPU_ARCH__ == 3510
OPSIEVE_ATOMIC(AtomicAdd, kAdd)
OPSIEVE_ATOMIC(AtomicMax, kMax)
OPSIEVE_ATOMIC(AtomicMin, kMin)
OPSIEVE_ATOMIC(AtomicExch, kCopy)
#endif
#undef OPSIEVE_ATOMIC

template <typename T>
T ReadGmByPassDCache(T* address, OPSIEVE_AT) {
  return sieve::from_bits<T>(sieve::get_global({address, address}, sizeof(T), at(__func__)));
}
template <typename T>
void WriteGmByPassDCache(T* address, T value, OPSIEVE_AT) {
  sieve::set_global({address, address}, sizeof(T), sieve::to_bits(value), false, at(__func__));
}

constexpr int32_t CeilDivision(int32_t a, int32_t b) { return b == 0 ? 0 : (a + b - 1) / b; }
constexpr uint32_t DivCeil(uint32_t a, uint32_t b) { return (a + b - 1) / b; }
constexpr uint32_t Ceil(uint32_t a, uint32_t b) { return DivCeil(a, b); }
constexpr uint32_t AlignUp(uint32_t a, uint32_t b) { return DivCeil(a, b) * b; }

template <typename T>
float ToFloat(const T& value) {
  return static_cast<float>(value);
}
inline bfloat16_t ToBfloat16(const float& value) { return value; }
inline bfloat16_t Cast(const float& value) { return value; }
inline float Cast(const bfloat16_t& value) { return value; }
template <typename T, typename U, RoundMode kMode>
U Cast(T value) {
  return sieve::from_bits<U>(
      sieve::encode(sieve::kTypeOf<U>, static_cast<double>(value), sieve::rounding_of(kMode)));
}
template <typename T, typename U, RoundMode kMode>
U ScalarCast(T value) {
  return Cast<T, U, kMode>(value);
}

inline int64_t CountLeadingZero(uint64_t value) { return value == 0 ? 64 : __builtin_clzll(value); }
inline int64_t CountBitsCntSameAsSignBit(int64_t value) {
  return value == 0 || value == -1 ? -1 : __builtin_clrsbll(value);
}
template <int kBit>
int64_t GetBitCount(uint64_t value) {
  return __builtin_popcountll(kBit == 0 ? ~value : value);
}
template <int kBit>
int64_t GetSFFValue(uint64_t value) {
  return __builtin_ffsll(kBit == 0 ? ~value : value) - 1;
}
inline int64_t ScalarCountLeadingZero(uint64_t value) { return CountLeadingZero(value); }
template <int kBit>
int64_t ScalarGetCountOfValue(uint64_t value) {
  return GetBitCount<kBit>(value);
}
template <int kBit>
int64_t ScalarGetSFFValue(uint64_t value) {
  return GetSFFValue<kBit>(value);
}

}  // namespace AscendC

// The compiler has these for every type.
using std::abs, std::sqrt;
template <typename T, typename U, typename = std::enable_if_t<std::is_convertible_v<T, float>>>
constexpr std::common_type_t<T, U> min(T a, U b) {
  return a < b ? a : b;
}
template <typename T, typename U, typename = std::enable_if_t<std::is_convertible_v<T, float>>>
constexpr std::common_type_t<T, U> max(T a, U b) {
  return a > b ? a : b;
}
