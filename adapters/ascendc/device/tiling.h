#pragma once

#include "adapters/ascendc/compile/host_library.h"
#include "adapters/ascendc/device/binding.h"

namespace opsieve::ascendc {

// Calls the tiling function of one of the host's operators. The tensors are dense, or have no
// memory. The result lasts until the next call.
const abi::Tiling& call_tiling(const HostLibrary& host, const abi::OperatorDefinition& definition,
                               const Arguments& arguments);

// Empty if the tiling function does not take the call.
std::optional<Plan> plan_by_tiling(const HostLibrary& host,
                                   const abi::OperatorDefinition& definition,
                                   const Arguments& arguments);

}  // namespace opsieve::ascendc
