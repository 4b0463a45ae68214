#pragma once

#include <cstdint>
#include <optional>

#include "properties/catalog.h"
#include "properties/generate/case_builder.h"
#include "properties/generate/draw.h"

namespace opsieve {

struct Attempts {
  std::optional<Case> found;
  // They passed the scope's `max_bytes`.
  bool are_mostly_too_large = false;
};

// The scope's conditions steer each choice as it is made; a case is drawn again only where they tie
// choices together.
Attempts attempt_case(const Subject& subject, const Scope& scope, Draw& draw);
// Its case. Empty only if the conditions could not be met.
std::optional<Case> draw_case(const Subject& subject, const Scope& scope, Draw& draw);

// A generator draws one size at a time, and chance alone hardly ever meets L*M=997. This solves
// the conditions on several sizes, near a case that missed them, and gives one for each size.
Conditions pins_for(const Conditions& where, const Subject& subject, const Case& miss, Draw& draw);

// Case number `index` of a run: a pure function of the arguments.
std::optional<Case> nth_case(const Subject& subject, const Scope& scope, uint64_t seed,
                             int64_t index);

// The case that a libFuzzer input stands for. Huge cases are too slow under the sanitizers.
std::optional<Case> case_from_bytes(const Subject& subject, Scope scope,
                                    std::span<const uint8_t> bytes);

}  // namespace opsieve
