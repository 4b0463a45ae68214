#include "packaging/standalone/random_stream.h"

#include <bit>
#include <utility>

namespace opsieve {
namespace {

using Words = std::array<uint64_t, 4>;

// The constants are from "The Skein Hash Function Family", version 1.3, section 3.3.
constexpr uint64_t kKeyParity = 0x1bd11bdaa9fc1a22;
constexpr int kRotations[8][2] = {{14, 16}, {52, 57}, {23, 40}, {5, 37},
                                  {25, 33}, {46, 12}, {58, 22}, {32, 32}};
constexpr uint64_t kSubkeys = 19;
// The tweak that rapidcheck chose, with its parity word.
constexpr uint64_t kTweak[3] = {13, 37, 13 ^ 37};

Words threefish(const Words& key, Words block) {
  const uint64_t keys[5] = {key[0], key[1], key[2], key[3],
                            key[0] ^ key[1] ^ key[2] ^ key[3] ^ kKeyParity};
#pragma GCC unroll 19
  for (uint64_t subkey = 0; subkey < kSubkeys; ++subkey) {
    block[0] += keys[subkey % 5];
    block[1] += keys[(subkey + 1) % 5] + kTweak[subkey % 3];
    block[2] += keys[(subkey + 2) % 5] + kTweak[(subkey + 1) % 3];
    block[3] += keys[(subkey + 3) % 5] + subkey;
    if (subkey + 1 == kSubkeys) break;
#pragma GCC unroll 4
    for (uint64_t round = 0; round < 4; ++round) {
      const int* rotations = kRotations[subkey % 2 * 4 + round];
      block[0] += block[1];
      block[2] += block[3];
      block[1] = std::rotl(block[1], rotations[0]) ^ block[0];
      block[3] = std::rotl(block[3], rotations[1]) ^ block[2];
      std::swap(block[1], block[3]);
    }
  }
  return block;
}

}  // namespace

uint64_t RandomStream::next() {
  if (taken_ % block_.size() == 0) block_ = threefish(key_, {0, taken_, 0, 0});
  return block_[taken_++ % block_.size()];
}

}  // namespace opsieve
