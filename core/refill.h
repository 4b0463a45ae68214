#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "core/tensor.h"

// A large input is a function of its recipe. So whoever must copy it can give its memory back
// meanwhile, and have it written again if the copy is spoilt.
namespace opsieve {

// Below this, a second copy costs less than moving the pages.
inline constexpr int64_t kLeastBytesToRefill = (int64_t{64} << 20) + 1;

// Writes the whole storage again.
using Refill = std::function<void(std::byte* storage)>;

Tensor with_refill(Tensor tensor, Refill refill);
// Null if its storage has none.
const Refill* refill_of(const Tensor& tensor);

}  // namespace opsieve
