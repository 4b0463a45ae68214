#pragma once

#include <functional>
#include <string_view>

#include "adapters/sim/plan.h"

namespace opsieve::sim {

// Throws Misuse unless the descriptor is alive.
const View& view_of(const aclTensor* tensor);

// An operator's first phase. `build` validates the call and plans its kernels. `second_phase` is
// the one function that may run the executor.
Status first_phase(std::string_view second_phase, uint64_t* workspace_bytes,
                   aclOpExecutor** executor, const std::function<void(Plan&)>& build);

}  // namespace opsieve::sim
