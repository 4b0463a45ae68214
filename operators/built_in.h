#pragma once

#include "operators/function.h"
#include "operators/schemas.h"

namespace opsieve::operators {

using Role = TensorArgument::Role;
using Type = AttributeArgument::Type;

struct Description {
  Schema schema;
  std::vector<Function> functions;
};

#define OPSIEVE_DECLARE_DESCRIPTION(name) Description name();
OPSIEVE_BUILT_IN_OPERATORS(OPSIEVE_DECLARE_DESCRIPTION)

const std::vector<Description>& built_in();
// The first of the operator's functions for that interface, or the first that serves these inputs.
// Null if there is none.
const Function* function_of(std::string_view op, Interface interface,
                            const Named<Tensor>* inputs = nullptr);
// Sets after_import, if this function of one of the library's operators needs it.
void add_library_hook(std::string_view op, Function& function);

}  // namespace opsieve::operators
