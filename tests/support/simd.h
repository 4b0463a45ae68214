#pragma once

#include <hwy/targets.h>

#include <functional>
#include <string>

namespace opsieve {

// Runs `test` once on each of Highway's targets that this processor has.
inline void on_each_simd_target(const std::function<void(const std::string& target)>& test) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    test(hwy::TargetName(target));
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace opsieve
