#pragma once

#include <array>
#include <cstdint>

namespace opsieve {

// The numbers of rapidcheck's generator for the same key, so that a seed names the same cases in a
// wheel as in any other build: Threefish-256 in counter mode.
class RandomStream {
 public:
  using Key = std::array<uint64_t, 4>;

  explicit RandomStream(const Key& key) : key_(key) {}

  uint64_t next();

 private:
  Key key_;
  std::array<uint64_t, 4> block_{};
  uint64_t taken_ = 0;
};

}  // namespace opsieve
