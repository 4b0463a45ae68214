#pragma once

#include "register/tilingdata_base.h"

namespace optiling {

// grad is [batches, rows, width] around the axis, and the result is [batches, groups, width].
BEGIN_TILING_DATA_DEF(RepeatGradTiling)
TILING_DATA_FIELD_DEF(int64_t, batches);
TILING_DATA_FIELD_DEF(int64_t, rows);
TILING_DATA_FIELD_DEF(int64_t, groups);
TILING_DATA_FIELD_DEF(int64_t, width);
// A core has some of the groups of some of the batches. `group_shares` cores share a batch.
TILING_DATA_FIELD_DEF(int64_t, core_batches);
TILING_DATA_FIELD_DEF(int64_t, core_groups);
TILING_DATA_FIELD_DEF(int64_t, group_shares);
TILING_DATA_FIELD_DEF(uint32_t, tile_rows);
TILING_DATA_FIELD_DEF(uint32_t, tile_width);
// 4 or 8, or 0 if one count stands for every group.
TILING_DATA_FIELD_DEF(uint32_t, count_bytes);
END_TILING_DATA_DEF;

REGISTER_TILING_DATA_CLASS(RepeatInterleaveGrad, RepeatGradTiling)

}  // namespace optiling
