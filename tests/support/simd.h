#pragma once

#include <hwy/targets.h>

#include <functional>
#include <string>

#include "core/util/simd.h"

namespace opsieve {

// Runs `test` once on each of Highway's targets that this processor has.
inline void on_each_simd_target(const std::function<void(const std::string& target)>& test) {
  for (int64_t left = simd::supported_targets(); left != 0; left &= left - 1) {
    simd::allowed_targets = left & -left;
    test(hwy::TargetName(simd::allowed_targets));
  }
  simd::allowed_targets = simd::supported_targets();
}

}  // namespace opsieve
