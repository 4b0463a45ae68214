// Namespace Ops::Base: the documented helpers for arithmetic, shapes and the platform.
#pragma once

#include <cmath>
#include <limits>
#include <type_traits>

#include "contexts.h"

namespace Ops::Base {

template <class T>
using IfIntegral = std::enable_if_t<std::is_integral_v<T>, T>;

template <class T>
IfIntegral<T> FloorDiv(T x, T y) {
  return y == 0 ? x : x / y;
}
template <class T>
IfIntegral<T> CeilDiv(T x, T y) {
  return y == 0 ? x : x / y + (x % y != 0 && (x < 0) == (y < 0) ? 1 : 0);
}
template <class T>
IfIntegral<T> FloorAlign(T x, T unit) {
  return FloorDiv(x, unit) * unit;
}
template <class T>
IfIntegral<T> CeilAlign(T x, T unit) {
  return CeilDiv(x, unit) * unit;
}
template <class T>
std::enable_if_t<std::is_floating_point_v<T>, bool> IsFloatEqual(T a, T b) {
  return std::abs(a - b) <= std::numeric_limits<T>::epsilon();
}
inline uint64_t LastPow2(uint64_t n) {
  return n == 0 ? 0 : uint64_t{1} << (63 - __builtin_clzll(n));
}

// Every shape of a call is known.
inline bool IsUnknownRank(const gert::Shape&) { return false; }
inline bool IsUnknownShape(const gert::Shape&) { return false; }
inline void SetUnknownRank(gert::Shape& shape) { shape = {ge::UNKNOWN_DIM_NUM}; }
inline void SetUnknownShape(int64_t rank, gert::Shape& shape) {
  shape.SetScalar();
  for (int64_t axis = 0; axis < rank; ++axis) shape.AppendDim(ge::UNKNOWN_DIM);
}

#define OPSIEVE_PLATFORM_FACT(name, value)                        \
  template <class Context>                                        \
  uint32_t name(const Context*) {                                 \
    [[maybe_unused]] const auto& platform =                       \
        *platform_ascendc::PlatformAscendCManager::GetInstance(); \
    return value;                                                 \
  }
OPSIEVE_PLATFORM_FACT(GetAivCoreNum, platform.GetCoreNumAiv())
OPSIEVE_PLATFORM_FACT(GetAicCoreNum, platform.GetCoreNumAic())
OPSIEVE_PLATFORM_FACT(GetWorkspaceSize, platform.GetLibApiWorkSpaceSize())
OPSIEVE_PLATFORM_FACT(GetVRegSize, platform.GetVecRegLen())
OPSIEVE_PLATFORM_FACT(GetUbBlockSize, 32)
OPSIEVE_PLATFORM_FACT(GetCacheLineSize, 256)
OPSIEVE_PLATFORM_FACT(GetSectorCacheLineSize, 128)
OPSIEVE_PLATFORM_FACT(GetNddmaDcacheSize, 8192)
OPSIEVE_PLATFORM_FACT(GetSimtMaxThreadNum, 2048)
OPSIEVE_PLATFORM_FACT(GetSimtMaxDCacheSize, 131072)

template <class Context>
uint32_t GetUbSize(const Context* context) {
  return context->GetPlatformInfo()->chip.unified_buffer_bytes;
}

}  // namespace Ops::Base
