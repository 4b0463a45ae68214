// The Ascend C interface of the vector core, for a CPU. It is written from the vendor's
// documentation, and has not been compared with a chip. docs/reference/ascendc-model.md lists what
// it covers.
#pragma once

#include "./interface/arithmetic.h"
#include "./interface/buffers.h"
#include "./interface/copies.h"
#include "./interface/layout.h"
#include "./interface/library.h"
#include "./interface/reductions.h"
#include "./interface/refused.h"
#include "./interface/scalars.h"
#include "./interface/selection.h"
#include "./interface/sorting.h"
#include "./interface/synchronisation.h"
#include "./interface/tensor_lists.h"

#if __NPU_ARCH__ == 3510
#include "./interface/register_math.h"
#include "./interface/register_memory.h"
#endif
