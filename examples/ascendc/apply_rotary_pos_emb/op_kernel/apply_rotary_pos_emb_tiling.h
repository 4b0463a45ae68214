// The tiling data, as a plain struct that the host and the kernel share.
#pragma once

#include <cstdint>

// query or key, as [outer, middle, inner, head_size]. A tile is some rows along `inner`.
struct RopeTensor {
  int64_t outer;
  int64_t middle;
  int64_t inner;
  int64_t head_size;
};

struct RopeTiling {
  RopeTensor query;
  RopeTensor key;
  // The rows of cos and sin from one index of an axis to the next, or 0 where they are broadcast.
  int64_t outer_step;
  int64_t middle_step;
  int64_t inner_step;
  uint32_t width;  // How much of a head is rotated.
  uint32_t pitch;  // The same, padded in the unified buffer.
  uint32_t part;   // From an element to the one that it rotates with.
  uint32_t tile_rows;
};
