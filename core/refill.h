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

// It is the storage's deleter, so it goes wherever a view of that storage does.
struct Refill {
  std::shared_ptr<std::byte> owner;
  std::function<void(std::byte* storage)> write_again;

  void operator()(std::byte*) { owner.reset(); }
};

// Null if the tensor's storage has none.
inline const Refill* refill_of(const Tensor& tensor) {
  return std::get_deleter<Refill>(tensor.storage);
}

}  // namespace opsieve
