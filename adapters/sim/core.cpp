#include "adapters/sim/core.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "adapters/sim/numbers.h"

namespace opsieve::sim {
namespace {

// Cores run one after another, so one buffer serves them all.
alignas(64) std::array<float, k950.buffer_bytes / sizeof(float)> unified_buffer;

// The same on every call, so that a kernel that uses it fails in a way that replays.
constexpr float kLeftover = 1234.5F;
// Past any allocation, and far from overflowing when counted in bits.
constexpr int64_t kFarthestElement = int64_t{1} << 40;

[[noreturn]] void trap(const char* cause) { throw Failure{acl::kVectorCoreException, cause}; }

template <class Term>
float sum_blocks(int64_t count, Term term) {
  std::array<float, kLanes> lanes{};
  for (int64_t block = 0; block < count; block += kLanes) {
    for (int64_t lane = 0; lane < kLanes; ++lane) lanes[lane] += term(block + lane);
  }
  for (int64_t half = kLanes / 2; half > 0; half /= 2) {
    for (int64_t lane = 0; lane < half; ++lane) lanes[lane] += lanes[lane + half];
  }
  return lanes[0];
}

}  // namespace

Range Core::share_of(int64_t units) const {
  const int64_t each = ceil_div(units, count_);
  return {std::min(index_ * each, units), std::min((index_ + 1) * each, units)};
}

void Core::reserve(int64_t bytes) {
  used_bytes_ += round_up(bytes, kBlockBytes);
  if (bytes < 0 || used_bytes_ > chip().buffer_bytes) trap("the unified buffer is overfull");
}

float* Core::tile(int64_t width, int64_t rows) {
  float* start = unified_buffer.data() + used_bytes_ / sizeof(float);
  reserve(pitch_of(width) * rows * 4);
  std::fill_n(start, pitch_of(width) * rows, kLeftover);
  return start;
}

std::byte* Core::reach(const Global& array, int64_t first, int64_t count) const {
  std::byte* bytes = nullptr;
  if (first > -kFarthestElement && first < kFarthestElement && count < kFarthestElement) {
    const int64_t bits = bits_of(array.type);
    const Address base = array.address + (array.is_in_workspace ? workspace_ : 0);
    bytes = host_view(base + first * bits / 8, ceil_div(count * bits, 8));
  }
  if (bytes == nullptr) trap("an address is outside device memory");
  return bytes;
}

std::byte* Core::reach(const Global& array, const Burst& burst, const float* tile) const {
  const int64_t end = tile - unified_buffer.data() + pitch_of(burst.width) * burst.rows;
  if (burst.width < 1 || burst.rows < 1) trap("a copy has no length");
  if (end * 4 > chip().buffer_bytes) trap("an address is outside the unified buffer");
  return reach(array, burst.first, (burst.rows - 1) * burst.stride + burst.width);
}

void Core::load(float* to, const Global& from, const Burst& burst) const {
  const std::byte* source = reach(from, burst, to);
  const int64_t pitch = pitch_of(burst.width);
  const int64_t step = burst.stride * bits_of(from.type) / 8;
  for (int64_t row = 0; row < burst.rows; ++row, to += pitch) {
    std::fill_n(to + pitch - kLanes, kLanes, 0);
    widen(from.type, source + row * step, to, burst.width);
  }
}

void Core::store(const Global& to, const Burst& burst, const float* from) const {
  std::byte* target = reach(to, burst, from);
  const int64_t step = burst.stride * bits_of(to.type) / 8;
  for (int64_t row = 0; row < burst.rows; ++row) {
    narrow(to.type, from + row * pitch_of(burst.width), target + row * step, burst.width);
  }
}

int64_t Core::read_integer(const Global& from, int64_t index) const {
  const auto read = [&](auto value) -> int64_t {
    std::memcpy(&value, reach(from, index, 1), sizeof(value));
    return value;
  };
  return from.type == Type::int32 ? read(int32_t{}) : read(int64_t{});
}

float reduce(const float* values, int64_t count) {
  return sum_blocks(count, [&](int64_t i) { return values[i]; });
}

float dot(const float* a, const float* b, int64_t count) {
  return sum_blocks(count, [&](int64_t i) { return a[i] * b[i]; });
}

}  // namespace opsieve::sim
