#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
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
// Only on an output: its interval comes from Monte Carlo arithmetic, and is not proved.
inline constexpr Flags kEstimated = 128;
// Only on an output: the golden never writes it, so it may hold anything.
inline constexpr Flags kUndefined = 64;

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

// A result that is off by this share of its size is grossly wrong.
inline constexpr double kGrossError = 0.25;

// One block of doubles, from a pool that each thread keeps. It starts with old contents.
class Lanes {
 public:
  Lanes() : block_(spare_ != nullptr ? std::exchange(spare_, spare_->next) : new_block()) {}
  // No block at all.
  explicit Lanes(std::nullptr_t) {}

  double* data() const { return block_ ? block_->values.data() : nullptr; }
  double& operator[](int64_t lane) const { return block_->values[lane]; }

 private:
  struct alignas(64) Block {
    std::array<double, kBlockSize> values{};
    Block* next = nullptr;
  };
  struct Recycle {
    void operator()(Block* block) const { block->next = std::exchange(spare_, block); }
  };
  static Block* new_block();

  static inline thread_local constinit Block* spare_ = nullptr;
  std::unique_ptr<Block, Recycle> block_;
};

// A yes or no for each lane of a block.
struct Mask {
  static constexpr int64_t kWordBits = 64;

  // Yes for the first `count` lanes.
  static Mask first(int64_t count);

  Mask operator~() const;
  Mask operator&(const Mask& other) const;
  bool operator[](int64_t lane) const {
    return (words[lane / kWordBits] >> lane % kWordBits & 1) != 0;
  }
  void set(int64_t lane, bool value);
  int64_t count() const;

  // Of the first `count` lanes, those with a no.
  template <class Visit>
  void each_unset(int64_t count, Visit visit) const {
    for (int64_t begin = 0; begin < count; begin += kWordBits) {
      for (uint64_t rest = ~words[begin / kWordBits]; rest != 0; rest &= rest - 1) {
        const int64_t lane = begin + std::countr_zero(rest);
        if (lane >= count) return;
        visit(lane);
      }
    }
  }

  std::array<uint64_t, kBlockSize / kWordBits> words{};
};

// What is known of a block whose every lane is finite and exact. With it, the vector code can
// leave out the tests whose outcome is certain.
struct Exactness {
  // The most significant bits that a lane has.
  int bits;
  // A power of two, at most 1, that divides every lane.
  double finest;
  // At least 1, and no lane is larger.
  double largest;
};

// A block of bounded numbers, with midpoints and radii apart for the vector units.
class Bounded {
 public:
  // The midpoints and radii are yet to be written.
  explicit Bounded(int64_t size) : size_(size) {}
  // It stores no radii.
  Bounded(int64_t size, Lanes values, const Exactness& exactness)
      : size_(size), mids_(std::move(values)), radii_(nullptr), exactness_(exactness) {}
  // With radii of 0.
  Bounded(int64_t size, Lanes values);
  // Stands for the same number in any count of lanes.
  static Bounded everywhere(const Number& number);

  Bounded copy() const;

  int64_t size() const { return size_; }
  // And a lane's index with this to find its number.
  int64_t lane_mask() const { return is_everywhere_ ? 0 : -1; }
  double* mids() const { return mids_.data(); }
  // Null if it has an exactness.
  double* radii() const { return radii_.data(); }
  const std::optional<Exactness>& exactness() const { return exactness_; }
  // Whether any lane allows a non-finite result.
  bool has_flags() const { return !flags_.empty(); }
  Flags flags(int64_t lane) const { return has_flags() ? flags_[lane & lane_mask()] : Flags{0}; }

  Number operator[](int64_t lane) const {
    lane &= lane_mask();
    return {mids_[lane], exactness_ ? 0 : radii_[lane], flags(lane)};
  }
  void set(int64_t lane, Number number);

 private:
  int64_t size_;
  bool is_everywhere_ = false;
  Lanes mids_;
  Lanes radii_;
  std::optional<Exactness> exactness_;
  std::vector<Flags> flags_;
};

}  // namespace opsieve
