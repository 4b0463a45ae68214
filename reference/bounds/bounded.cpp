#include "reference/bounds/bounded.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace opsieve {

std::vector<Span> blocks(int64_t count, int64_t block_size) {
  std::vector<Span> spans;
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
  // The extra part pays for the rounding of these two lines.
  return {mid, low == high ? 0 : high / 2 - low / 2 + std::abs(mid) * 0x1p-50, flags};
}

std::vector<std::unique_ptr<Lanes::Block>>& Lanes::pool() {
  thread_local std::vector<std::unique_ptr<Block>> spare;
  return spare;
}

Lanes::Lanes() {
  auto& spare = pool();
  if (spare.empty()) spare.push_back(std::make_unique<Block>());
  block_.reset(spare.back().release());
  spare.pop_back();
}

void Lanes::Recycle::operator()(Block* block) const { pool().emplace_back(block); }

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

void Bounded::set(int64_t lane, Number number) {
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
