#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "campaign/triage/probe.h"
#include "core/condition.h"

namespace opsieve {

// Tries sizes around one that fails, and returns the thresholds and the residue that tell the
// failing ones from the others.
Conditions sweep_size(const Feature& feature, int64_t failing,
                      const std::function<ProbeStatus(int64_t)>& probe_size);

}  // namespace opsieve
