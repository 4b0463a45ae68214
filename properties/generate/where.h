#pragma once

#include <vector>

#include "properties/catalog.h"

// Checks a run's conditions before any case is sent, so that none is dropped in silence.
namespace opsieve {

// Throws InputError unless, for each condition, one of the subjects has its feature, and each of
// its values is one that the feature can have.
void check_conditions(const std::vector<const Subject*>& subjects, const Conditions& where);
// Throws InputError if a condition asks for a value with which no subject has a valid case.
void check_values_possible(const std::vector<const Subject*>& subjects, const Scope& scope);
// The scope with only the conditions that are about this subject. Throws InputError, saying why,
// if no case with a meaning meets them.
Scope scope_for(const Subject& subject, Scope scope);

}  // namespace opsieve
