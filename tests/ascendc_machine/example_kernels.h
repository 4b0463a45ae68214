// For clang-tidy: what the ascendc device generates for the kernels of examples/ascendc.
#pragma once

#include "kernel_tiling.h"

#define TILING_KEY_VAR opsieve_tiling::opsieve_tiling_key
#define REGISTER_TILING_DEFAULT(type) using TilingData = type
#define OPSIEVE_TILING_STRUCT TilingData

#define BEGIN_TILING_DATA_DEF(name) struct name {
#define TILING_DATA_FIELD_DEF(type, name) type name
#define END_TILING_DATA_DEF }
#define REGISTER_TILING_DATA_CLASS(op, name)
#include "examples/ascendc/repeat_interleave_grad/op_host/repeat_interleave_grad_tiling.h"

// A kernel that registers a struct of its own shadows this.
using TilingData = optiling::RepeatGradTiling;
