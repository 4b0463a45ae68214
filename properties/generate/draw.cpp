#include "properties/generate/draw.h"

#include <array>
#include <cmath>
#include <numeric>

namespace opsieve {
namespace {

int64_t total_of(const std::vector<int64_t>& weights) {
  return std::accumulate(weights.begin(), weights.end(), int64_t{0});
}

size_t index_at(int64_t point, const std::vector<int64_t>& weights) {
  size_t index = 0;
  while (point >= weights[index]) point -= weights[index++];
  return index;
}

// Each choice steps round the unit circle by an irrational of its own, as in a Kronecker sequence.
// The first is the golden ratio, which spreads best. Square roots are exact in IEEE arithmetic, so
// these are the same everywhere.
constexpr std::array<double, 20> kSquares = {1.25, 2,  3,  7,  13, 6,  21, 22, 19, 29,
                                             11,   33, 31, 46, 43, 53, 57, 58, 41, 61};

constexpr int kRedrawsBeforeAnySize = 100;

uint64_t step_of(size_t choice) {
  const double root = std::sqrt(kSquares[choice]) + (choice == 0 ? 0.5 : 0);
  return static_cast<uint64_t>((root - std::floor(root)) * 0x1p64);
}

// a * b / c, rounded down.
uint64_t scaled(uint64_t a, uint64_t b, __uint128_t c) {
  return static_cast<uint64_t>(__uint128_t{a} * b / c);
}

}  // namespace

int64_t Draw::between(int64_t low, int64_t high) {
  return high <= low ? low : low + static_cast<int64_t>(below(high - low + 1));
}

size_t Draw::weighted(const std::vector<int64_t>& weights) {
  return index_at(between(0, total_of(weights) - 1), weights);
}

size_t Draw::weighted_in_turn(const std::vector<int64_t>& weights) {
  return index_at(static_cast<int64_t>(in_turn(total_of(weights))), weights);
}

RandomDraw::RandomDraw(uint64_t seed, std::string_view op, std::string_view target, uint64_t index)
    : random_(rc::Random::Key{seed, stable_hash(op), stable_hash(target), index}) {}

ScheduledDraw::ScheduledDraw(uint64_t seed, std::string_view op, std::string_view target,
                             uint64_t index)
    : RandomDraw(seed, op, target, index), of_run_(seed, op, target, UINT64_MAX), number_(index) {}

size_t ScheduledDraw::stratum(const std::vector<int64_t>& weights) {
  if (has_stratum_) {
    // The case is being drawn again, and the same turns would give the same trouble.
    turns_taken_ = kSquares.size();
    // Conditions that no small case has met may need a size that is otherwise rare.
    return ++redraws_ > kRedrawsBeforeAnySize ? below(weights.size()) : weighted(weights);
  }
  has_stratum_ = true;
  // The last stratum takes its share of the numbers, the one before its share of the rest, and so
  // on.
  auto rest = static_cast<uint64_t>(total_of(weights));
  size_t index = weights.size() - 1;
  for (; index > 0; rest -= weights[index--]) {
    const uint64_t head_start = rest / 2 / std::max<int64_t>(weights[index], 1);
    const uint64_t taken = scaled(number_ + head_start, weights[index], rest);
    if (scaled(number_ + head_start + 1, weights[index], rest) > taken) {
      number_ = taken;
      break;
    }
    number_ -= taken;
  }
  for (size_t skipped = 0; skipped < index; ++skipped) of_run_.below(1);
  return index;
}

uint64_t ScheduledDraw::in_turn(uint64_t limit) {
  if (turns_taken_ == kSquares.size()) return below(limit);
  const uint64_t point = of_run_.below(UINT64_MAX) + number_ * step_of(turns_taken_++);
  return scaled(point, limit, __uint128_t{1} << 64);
}

uint64_t ByteDraw::below(uint64_t limit) {
  uint64_t value = 0;
  for (uint64_t range = limit - 1; range > 0 && !bytes_.empty(); range >>= 8) {
    value = value << 8 | bytes_.front();
    bytes_ = bytes_.subspan(1);
  }
  return value % limit;
}

uint64_t stable_hash(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char c : text) hash = (hash ^ static_cast<uint8_t>(c)) * 0x100000001b3;
  return hash;
}

}  // namespace opsieve
