#pragma once

#include <array>
#include <cstddef>

#include "core/tensor.h"
#include "reference/bounds/bounded.h"

namespace opsieve {

struct alignas(64) ElementRoom {
  std::array<std::byte, kBlockSize * 4> bytes;
};

// Where a block's elements, of up to four bytes each, lie side by side: in the view itself, or else
// copied to `room`.
const std::byte* elements_of(const Tensor& view, Span span, ElementRoom& room);

}  // namespace opsieve
