#include "properties/generate/draw.h"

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
