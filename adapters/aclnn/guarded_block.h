#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "adapters/aclnn/runtime.h"
#include "core/device.h"

namespace opsieve::aclnn {

// One tensor's whole storage, or the workspace.
struct Piece {
  std::string_view name;
  int64_t bytes;
  // Where it is uploaded from, unless it starts as poison, and downloaded to. Null if neither.
  std::byte* host;
  bool starts_as_poison;
  // What lies on both sides of it.
  uint8_t band;
  // On the device, once it is placed.
  std::byte* address = nullptr;
};

// The room after a tensor that its own aclrtMalloc would have reserved. Kernels may use it.
struct Padding {
  int64_t bytes_after_last_block;
  // Reports writes to it all the same.
  bool is_guarded;
};

// Device memory that is kept from call to call, cut into pieces with guard bands between them.
class GuardedBlock {
 public:
  GuardedBlock(Runtime& runtime, Padding padding) : runtime_(runtime), padding_(padding) {}
  GuardedBlock(const GuardedBlock&) = delete;
  GuardedBlock& operator=(const GuardedBlock&) = delete;
  ~GuardedBlock() { runtime_.release(memory_); }

  // Gives each piece an address, and writes it and its bands.
  void place(std::span<Piece> pieces, uint8_t poison);
  // Downloads the same pieces, and adds an overrun for each band that has changed.
  void collect(std::span<const Piece> pieces, std::vector<MemoryFault>& faults);

 private:
  int64_t padding_of(const Piece& piece) const;
  int64_t bytes_after(const Piece& piece) const;
  void reserve(int64_t bytes);

  // A copy costs far more than its bytes do, so small stretches share one, through the window.
  void write(const std::byte* from, uint8_t otherwise, int64_t bytes);
  void flush();
  // At most the window's size.
  std::span<const std::byte> read(const std::byte* from, int64_t bytes);

  Runtime& runtime_;
  Padding padding_;
  std::byte* memory_ = nullptr;
  int64_t capacity_ = 0;
  std::vector<std::byte> window_;
  // The stretch of the device that the window holds.
  std::byte* window_start_ = nullptr;
  int64_t window_bytes_ = 0;
};

}  // namespace opsieve::aclnn
