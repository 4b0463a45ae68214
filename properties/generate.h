#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "properties/catalog.h"
#include "properties/draw.h"
#include "properties/sketch.h"

namespace opsieve {

// Empty only if the scope's conditions could not be met. They steer each choice as it is made;
// a case is drawn again only where they tie choices together.
std::optional<Case> draw_case(const Subject& subject, const Scope& scope, Draw& draw);

// Case number `index` of a run: a pure function of the arguments.
std::optional<Case> nth_case(const Subject& subject, const Scope& scope, uint64_t seed,
                             int64_t index);

// The case that a libFuzzer input stands for. Huge cases are too slow under the sanitizers.
std::optional<Case> case_from_bytes(const Subject& subject, Scope scope,
                                    std::span<const uint8_t> bytes);

// For each subject, the scope with the conditions that are about it. Throws InputError, saying
// why, if a condition is about no subject or some subject has no case that meets them.
std::vector<Scope> scopes_for(const std::vector<const Subject*>& subjects, const Scope& scope);

}  // namespace opsieve
