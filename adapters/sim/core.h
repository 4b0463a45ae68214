#pragma once

#include <cstdint>

#include "adapters/sim/chip.h"
#include "adapters/sim/memory.h"

#pragma GCC visibility push(default)
namespace opsieve::sim {

// A dense array in device memory, as a kernel sees it.
struct Global {
  Type type = Type::f32;
  // In the workspace it counts from the workspace's start, which only the second phase knows.
  Address address = 0;
  bool is_in_workspace = false;
};

// Rows of a Global that one copy moves, in elements.
struct Burst {
  int64_t first;
  int64_t width;
  int64_t rows = 1;
  int64_t stride = 0;
};

// The f32 elements of one block.
inline constexpr int64_t kLanes = kBlockBytes / sizeof(float);

// Each row starts a new block of the unified buffer.
constexpr int64_t pitch_of(int64_t width) { return round_up(width, kLanes); }

struct Range {
  int64_t begin;
  int64_t end;
};

// One vector core. It computes on f32 in its unified buffer, and reaches device memory only by
// copies. An access outside either is a vector core exception.
class Core {
 public:
  Core(int64_t index, int64_t count, Address workspace)
      : index_(index), count_(count), workspace_(workspace) {}

  // This core's part of the work. The last cores get less, or nothing.
  Range share_of(int64_t units) const;

  // Whole blocks of the unified buffer, holding leftovers.
  float* tile(int64_t width, int64_t rows = 1);
  // Room for what a real kernel keeps besides: second buffers, temporaries, values not yet cast.
  void reserve(int64_t bytes);

  // Widens to f32, and fills the rest of each row's last block with zeros.
  void load(float* to, const Global& from, const Burst& burst) const;
  // Narrows, and writes no more of a last block than belongs to the row.
  void store(const Global& to, const Burst& burst, const float* from) const;
  int64_t read_integer(const Global& from, int64_t index) const;
  // Where `count` elements are, for moves that need no cast.
  std::byte* reach(const Global& array, int64_t first, int64_t count) const;

 private:
  std::byte* reach(const Global& array, const Burst& burst, const float* tile) const;

  int64_t index_;
  int64_t count_;
  Address workspace_;
  int64_t used_bytes_ = 0;
};

// Adds whole blocks lane by lane, and then the lanes as a tree.
float reduce(const float* values, int64_t count);
float dot(const float* a, const float* b, int64_t count);

}  // namespace opsieve::sim
#pragma GCC visibility pop
