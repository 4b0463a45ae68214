#pragma once

#include "core/schema.h"

// The one list of the built-in operators. Each has a file of its name in operators/ops,
// reference/ops, properties/ops and adapters/aten.
#define OPSIEVE_BUILT_IN_OPERATORS(X) \
  X(repeat_interleave_backward)       \
  X(swiglu_group_quant_backward)      \
  X(apply_rotary_pos_emb)             \
  X(mhc_pre)                          \
  X(anti_quant)

namespace opsieve {

// The name must be in the list.
const Schema& schema_of(std::string_view built_in);

// The dtypes that Ascend kernels compute on.
inline std::vector<DType> kernel_floats() { return {DType::f32, DType::f16, DType::bf16}; }

}  // namespace opsieve
