#pragma once

#include "core/schema.h"
#include "operators/function.h"

// The one list of the built-in operators. Each has a file of its name in operators/ops,
// reference/ops, properties/ops and adapters/aten.
#define OPSIEVE_BUILT_IN_OPERATORS(X) \
  X(repeat_interleave_backward)       \
  X(swiglu_group_quant_backward)      \
  X(apply_rotary_pos_emb)             \
  X(mhc_pre)                          \
  X(anti_quant)

namespace opsieve::operators {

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

}  // namespace opsieve::operators
