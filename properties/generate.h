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

// Throws InputError if a condition is about a feature that none of the subjects has.
void check_features_exist(const std::vector<const Subject*>& subjects,
                          const std::vector<Condition>& where);
// The scope with only the conditions that are about this subject. Throws InputError, saying why,
// if no case with a meaning meets them.
Scope scope_for(const Subject& subject, Scope scope);

}  // namespace opsieve
