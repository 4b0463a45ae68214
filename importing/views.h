#pragma once

#include "core/layout.h"

namespace opsieve::importing {

// The layout that gives these strides, which are dense if there are none. Throws InputError if no
// layout does, as for a view that overlaps itself.
Layout layout_of(const Shape& shape, const Shape& strides, int64_t offset);

}  // namespace opsieve::importing
