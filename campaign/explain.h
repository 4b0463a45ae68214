#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "campaign/clock.h"
#include "core/case.h"
#include "core/schema.h"
#include "properties/condition.h"

namespace opsieve {

// What one case says about one failure.
enum class Sight : uint8_t { fails, passes, tells_nothing };

// Varies one thing at a time around a minimal failing case, and returns what the failure needs.
// `look` must not throw InputError.
std::vector<Condition> explain(const Case& minimal, const Schema& schema,
                               const std::function<Sight(const Case&)>& look, bool values_matter,
                               const Budget& budget);

}  // namespace opsieve
