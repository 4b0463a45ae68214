#pragma once

#include <cstddef>
#include <vector>

#include "core/refill.h"

namespace opsieve {

// Fills a tensor's storage, and gives the shared pages back as it goes.
void move_out_of_shared(std::byte* shared, const Tensor& to);

// Moves a tensor's storage into shared memory a piece at a time, so that it is never held twice.
// The tensor must have a refill, and must not be read until the lease has ended.
class SharedMemoryLease {
 public:
  SharedMemoryLease(Tensor owner, std::byte* shared);
  SharedMemoryLease(const SharedMemoryLease&) = delete;
  SharedMemoryLease& operator=(const SharedMemoryLease&) = delete;
  ~SharedMemoryLease() { end(); }

  // Restores the tensor. False if the copy was changed, which then stays for a closer look.
  bool end();

 private:
  Tensor owner_;
  std::byte* shared_;
  // Of each piece.
  std::vector<size_t> hashes_;
  bool has_ended_ = false;
  bool was_intact_ = true;
};

}  // namespace opsieve
