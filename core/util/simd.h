#pragma once

#include <hwy/detect_targets.h>

#include <cstdint>
#include <type_traits>

// Chooses among Highway's targets at run time. Highway's own HWY_DYNAMIC_DISPATCH needs its shared
// library, and a wheel has none, so every build uses Highway from its headers.
namespace opsieve::simd {

// One bit for each target that this build has and this processor can run.
inline int64_t supported_targets() {
  int64_t targets = HWY_STATIC_TARGET;
#if HWY_ARCH_X86_64
  __builtin_cpu_init();
  // These also ask whether the operating system saves the wide registers.
  if (__builtin_cpu_supports("x86-64-v3") && __builtin_cpu_supports("aes") &&
      __builtin_cpu_supports("pclmul")) {
    targets |= HWY_AVX2 | (__builtin_cpu_supports("x86-64-v4") ? HWY_AVX3 : 0);
  }
#endif
  return targets & HWY_TARGETS;
}

// The widest of these is used. Tests narrow them, to run each target.
inline int64_t allowed_targets = supported_targets();

template <class Function>
Function* choose(Function* baseline, std::type_identity_t<Function>* avx2,
                 std::type_identity_t<Function>* avx512) {
  if ((allowed_targets & HWY_AVX3) != 0) return avx512;
  return (allowed_targets & HWY_AVX2) != 0 ? avx2 : baseline;
}

}  // namespace opsieve::simd

#define OPSIEVE_DISPATCH(function) \
  simd::choose(&HWY_STATIC_DISPATCH(function), HWY_CHOOSE_AVX2(function), HWY_CHOOSE_AVX3(function))
