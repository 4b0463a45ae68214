#pragma once

#include <string_view>
#include <vector>

#include "operators/aclnn_header.h"
#include "operators/function.h"

// What op.aclnn says in an operator file.
namespace opsieve::operators {

// python/opsieve/aclnn.py writes the JSON, and has checked it against the operator.
std::vector<Function> read_aclnn_bindings(std::string_view json);

// Null if none serves the call.
const Function* binding_for(const std::vector<Function>& bindings, const Call& call);

// Takes each argument's C type from the prototype, if there is one. Throws InputError, naming the
// argument, if the two disagree, or if the function cannot be called.
void settle_types(Function& binding, const std::optional<Prototype>& prototype);

}  // namespace opsieve::operators
