// A core's local memory. Every access is checked for its bounds and against the other pipes, and
// carries the shadow of its bytes.
#pragma once

#include <array>
#include <cstdint>

#include "adapters/ascendc/include/kernel/model/instructions.h"
#include "adapters/ascendc/machine/pipes.h"

namespace opsieve::ascendc {

constexpr int kBlockBytes = 32;

// A value of up to 8 bytes.
struct Element {
  uint64_t bits = 0;
  Shadow shadow = 0;
};

class UnifiedBuffer {
 public:
  static constexpr int kMostBytes = 256 << 10;

  // Forgets the contents in constant time. A page is poisoned when it is first used.
  void reset(uint32_t bytes);
  uint32_t size() const { return bytes_; }

  // Returns whether any byte is undefined. Only then is `shadow` filled. A later write conflicts
  // only with the first `needed` bytes, for a read whose other lanes may be unused.
  bool read(const Local& tensor, int64_t offset, int bytes, uint8_t* data, Shadow* shadow,
            int needed = kMostBytes);
  // `shadow` is null if every byte is defined.
  void write(const Local& tensor, int64_t offset, int bytes, const uint8_t* data,
             const Shadow* shadow);
  Element get(const Local& tensor, int64_t offset, int bytes);
  void put(const Local& tensor, int64_t offset, int bytes, const Element& element);

  // For access through a pointer, which the model does not see.
  uint8_t* pointer(const Local& tensor);
  uint8_t* reference(const Local& tensor, int bytes);
  // On the chip such an address fits in 32 bits, so a kernel may have dropped the others.
  int32_t offset_of(const void* pointer) const {
    return static_cast<int32_t>(reinterpret_cast<uintptr_t>(pointer) -
                                reinterpret_cast<uintptr_t>(data_.data()));
  }

 private:
  static constexpr int kPageBytes = 512;
  struct Access {
    uint32_t time : 30;
    uint32_t pipe : 2;
    uint32_t bytes;  // A bit for each byte of the block.
  };
  // Only the vector pipe and the outward copy can still be reading when a later write begins.
  struct Block {
    Access write;
    Access reads[2];
  };

  int64_t locate(const Local& tensor, int64_t offset, int bytes, bool writes);
  void poison_page(int page);
  void prepare(int begin, int end);
  void find_pointer_writes(int begin, int end);
  void name_unwritten(int begin, int bytes, Shadow* shadow);
  bool conflicts(const Access& access, uint32_t bytes) const;
  uint32_t changed_bytes(int block, uint32_t bytes, int begin, const uint8_t* data,
                         const Shadow* shadow) const;

  alignas(kPageBytes) std::array<uint8_t, kMostBytes> data_;
  std::array<Shadow, kMostBytes> shadow_;
  std::array<Block, kMostBytes / kBlockBytes> blocks_;
  // A page is poisoned if it has the present generation, and has shadows too if it has one more.
  std::array<uint64_t, kMostBytes / kPageBytes> pages_{};
  uint64_t generation_ = 0;
  uint32_t bytes_ = 0;
};

// The first shadow that is not zero, made to cover a whole byte.
Shadow first_shadow(const Shadow* shadow, int count);
void require_alignment(const Local& tensor, int alignment, const char* role);

}  // namespace opsieve::ascendc
