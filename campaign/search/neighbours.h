#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "properties/catalog.h"

// Cases near a given one: what the fuzzer mutates to, and what --around searches.
namespace opsieve {

// With one size, choice, layout or tensor's values changed, so that the shapes stay consistent and
// the rest stays as it was. May throw InputError.
Case edited(Case c, const Schema& schema, Draw& draw);
// Whether the case has a meaning, is within the scope and the size, and is documented or may stray.
bool is_fit_to_send(const Case& c, const Subject& subject, const Scope& scope,
                    int64_t most_elements, bool may_stray);

// By operator, with named dimensions. With no `operators`, those of every one. Throws InputError
// for a bad file, and if an operator has none.
Named<std::vector<Case>> read_seeds(const std::vector<std::filesystem::path>& paths,
                                    const std::vector<std::string>& operators,
                                    const Catalog& catalog, const Scope& scope);
// Case number `index` of a search around the seeds: a pure function of the arguments. The even
// numbers are the seeds themselves, while they last. Empty if none was found within the scope.
std::optional<Case> nth_neighbour(const std::vector<Case>& seeds, const Subject& subject,
                                  const Scope& scope, uint64_t seed, int64_t index);

}  // namespace opsieve
