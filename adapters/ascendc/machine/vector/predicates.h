// The mask registers of the 950.
#pragma once

#include "adapters/ascendc/machine/vector/lanes.h"

namespace opsieve::ascendc {

// A lane whose entry is undefined counts as active. The first lane begins `skipped` entries in.
LaneSet active_lanes(const Predicate& mask, int lanes, int skipped = 0);
// Makes those lanes undefined whose entries are.
void mark_doubtful_lanes(Vector& vector, int lane_bytes, int lanes, const Predicate& mask);

inline int lanes_of(const Register& vector) {
  return vector.bytes / (bits_of(vector.type) < 8 ? 1 : bytes_of(vector.type));
}

}  // namespace opsieve::ascendc
