#include "reference/bounds/bounded.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace opsieve {

std::vector<Span> blocks(int64_t count, int64_t block_size) {
  std::vector<Span> spans;
  spans.reserve((count + block_size - 1) / block_size);
  for (int64_t begin = 0; begin < count; begin += block_size) {
    spans.push_back({begin, std::min(block_size, count - begin)});
  }
  return spans;
}

Number Number::exactly(double value) {
  if (std::isfinite(value)) return {value};
  const Flags which = std::isnan(value) ? kNaN : value > 0 ? kPlusInfinity : kMinusInfinity;
  return {0, 0, static_cast<Flags>(which | kNeverFinite)};
}

Number Number::between(double low, double high, Flags flags) {
  const double mid = low / 2 + high / 2;
  // It pays for the rounding of the halves, which underflow if the ends are subnormal.
  const double slack = std::abs(mid) * 0x1p-50 + 2 * std::numeric_limits<double>::denorm_min();
  return {mid, low == high ? 0 : high / 2 - low / 2 + slack, flags};
}

Lanes::Block* Lanes::new_block() {
  thread_local std::vector<std::unique_ptr<Block>> owned;
  return owned.emplace_back(std::make_unique<Block>()).get();
}

Mask Mask::first(int64_t count) {
  Mask mask;
  std::fill_n(mask.words.begin(), count / kWordBits, ~uint64_t{0});
  if (count < kBlockSize) mask.words[count / kWordBits] = (uint64_t{1} << count % kWordBits) - 1;
  return mask;
}

Mask Mask::operator~() const {
  Mask others;
  for (size_t i = 0; i < words.size(); ++i) others.words[i] = ~words[i];
  return others;
}

Mask Mask::operator&(const Mask& other) const {
  Mask both;
  for (size_t i = 0; i < words.size(); ++i) both.words[i] = words[i] & other.words[i];
  return both;
}

void Mask::set(int64_t lane, bool value) {
  const uint64_t bit = uint64_t{1} << lane % kWordBits;
  words[lane / kWordBits] = (words[lane / kWordBits] & ~bit) | (value ? bit : 0);
}

int64_t Mask::count() const {
  int64_t total = 0;
  for (const uint64_t word : words) total += std::popcount(word);
  return total;
}

Bounded::Bounded(int64_t size, Lanes values) : size_(size), mids_(std::move(values)) {
  std::fill_n(radii(), size, 0.0);
}

Bounded Bounded::everywhere(const Number& number) {
  // The widest vector that Highway knows.
  constexpr int64_t kWidestVector = 32;
  Bounded result(1);
  result.is_everywhere_ = true;
  result.set(0, number);
  std::fill_n(result.mids() + 1, kWidestVector - 1, result.mids_[0]);
  std::fill_n(result.radii() + 1, kWidestVector - 1, result.radii_[0]);
  return result;
}

Bounded Bounded::copy() const {
  if (is_everywhere_) return everywhere((*this)[0]);
  Bounded same = exactness_ ? Bounded(size_, Lanes(), *exactness_) : Bounded(size_);
  std::copy_n(mids(), size_, same.mids());
  if (!exactness_) std::copy_n(radii(), size_, same.radii());
  same.flags_ = flags_;
  return same;
}

void Bounded::set(int64_t lane, Number number) {
  if (exactness_) *this = Bounded(size_, std::move(mids_));
  if (!number.can_be_finite()) {
    number = {0, 0, number.flags};
  } else if (!std::isfinite(number.mid) || !std::isfinite(number.radius)) {
    number = {0, std::numeric_limits<double>::infinity(), number.flags};
  }
  mids_[lane] = number.mid;
  radii_[lane] = number.radius;
  if (number.flags != 0 && !has_flags()) flags_.resize(size_);
  if (has_flags()) flags_[lane] = number.flags;
}

}  // namespace opsieve
