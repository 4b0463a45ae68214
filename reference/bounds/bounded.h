#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

namespace opsieve {

// Formulas work on this many elements at a time, so that their intermediates stay in cache.
inline constexpr int64_t kBlockSize = 512;

// Consecutive elements of a view, in row-major order.
struct Span {
  int64_t begin = 0;
  int64_t count = 0;
};

// Cuts `count` elements into blocks.
std::vector<Span> blocks(int64_t count, int64_t block_size = kBlockSize);

// The non-finite results that are allowed.
using Flags = uint8_t;
inline constexpr Flags kPlusInfinity = 1;
inline constexpr Flags kMinusInfinity = 2;
inline constexpr Flags kNaN = 4;
// They are the only ones allowed.
inline constexpr Flags kNeverFinite = 8;
inline constexpr Flags kInfinite = kPlusInfinity | kMinusInfinity;
inline constexpr Flags kNonFinite = kInfinite | kNaN;

// Every value that a correct kernel can hold at one point of a formula: those within `radius` of
// `mid`, and the flagged ones. `mid` is always finite; an infinite radius allows any number.
struct Number {
  double mid = 0;
  double radius = 0;
  Flags flags = 0;

  static Number exactly(double value);
  static Number between(double low, double high, Flags flags = 0);

  double low() const { return mid - radius; }
  double high() const { return mid + radius; }
  bool can_be_finite() const { return (flags & kNeverFinite) == 0; }
};

// One block of doubles, from a pool that each thread keeps. It starts with old contents.
class Lanes {
 public:
  Lanes();

  double* data() const { return block_->values.data(); }
  double& operator[](int64_t lane) const { return data()[lane]; }

 private:
  struct alignas(64) Block {
    std::array<double, kBlockSize> values{};
  };
  struct Recycle {
    void operator()(Block* block) const;
  };
  static std::vector<std::unique_ptr<Block>>& pool();

  std::unique_ptr<Block, Recycle> block_;
};

// A block of bounded numbers, with midpoints and radii apart for the vector units.
class Bounded {
 public:
  // The midpoints and radii are yet to be written.
  explicit Bounded(int64_t size) : size_(size) {}
  // Stands for the same number in any count of lanes.
  static Bounded everywhere(const Number& number);

  int64_t size() const { return size_; }
  // And a lane's index with this to find its number.
  int64_t lane_mask() const { return is_everywhere_ ? 0 : -1; }
  double* mids() const { return mids_.data(); }
  double* radii() const { return radii_.data(); }
  // Whether any lane allows a non-finite result.
  bool has_flags() const { return !flags_.empty(); }

  Number operator[](int64_t lane) const {
    lane &= lane_mask();
    return {mids_[lane], radii_[lane], has_flags() ? flags_[lane] : Flags{0}};
  }
  void set(int64_t lane, Number number);

 private:
  int64_t size_;
  bool is_everywhere_ = false;
  Lanes mids_;
  Lanes radii_;
  std::vector<Flags> flags_;
};

}  // namespace opsieve
