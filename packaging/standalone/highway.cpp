// The two functions of Highway's library that its dispatch calls.

#include <hwy/targets.h>

namespace hwy {

int64_t SupportedTargets() {
  int64_t targets = HWY_STATIC_TARGET;
#if HWY_ARCH_X86_64
  // These also ask whether the operating system saves the wide registers.
  if (__builtin_cpu_supports("x86-64-v3") && __builtin_cpu_supports("aes") &&
      __builtin_cpu_supports("pclmul")) {
    targets |= HWY_AVX2 | (__builtin_cpu_supports("x86-64-v4") ? HWY_AVX3 : 0);
  }
#endif
  return targets;
}

ChosenTarget& GetChosenTarget() {
  static ChosenTarget chosen;
  return chosen;
}

}  // namespace hwy
