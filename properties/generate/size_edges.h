#pragma once

#include <cstdint>

#include "properties/generate/sizes.h"

// Sizes at which the hardware makes a kernel change course. `limit` is the most that there is room
// for, and a result may pass it a little.
namespace opsieve {

inline constexpr int64_t kBlockBytes = 32;
// The most that a 16-bit index can count.
inline constexpr int64_t kTall = 1 << 16;
inline constexpr int64_t kSweepEnd = 300;

// Each doubling up to `limit` is as likely as the next, among the last `doublings`.
int64_t log_uniform(Draw& draw, int64_t limit, int64_t doublings);
// A multiple of a hardware unit or a threshold: exactly, one step off, or one block off.
int64_t near_a_boundary(Draw& draw, const Dim& dim, int64_t limit);
// A few times a tile that a kernel could have worked out for the chip: mostly exactly, or else with
// the shortest or the longest tail.
int64_t some_tiles(Draw& draw, const Dim& dim, Chip chip, int64_t limit);
// Just below or above a number of elements at which a narrow count of bytes, elements or blocks
// wraps.
int64_t near_a_wrap(Draw& draw, const Dim& dim, int64_t limit);
// So many that the busiest core gets one to four of them.
int64_t rows_for_each_core(Draw& draw, Chip chip);

}  // namespace opsieve
