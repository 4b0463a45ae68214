#include "core/util/sha256.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <fstream>
#include <vector>

#include "core/util/error.h"

namespace opsieve {
namespace {

// The names are those of FIPS 180-4.
using HashState = std::array<uint32_t, 8>;
constexpr size_t kHashBlockBytes = 64;

// The first 32 bits of the fractions of a root of the first primes.
template <size_t kCount>
std::array<uint32_t, kCount> fractions_of(double (*root)(double)) {
  std::array<uint32_t, kCount> fractions{};
  for (uint32_t number = 2, found = 0; found < kCount; ++number) {
    uint32_t divisor = 2;
    while (number % divisor != 0) ++divisor;
    if (divisor == number)
      fractions[found++] = static_cast<uint32_t>(std::fmod(root(number), 1) * 0x1p32);
  }
  return fractions;
}

void compress(HashState& state, const char* block) {
  static const auto kRoundConstants = fractions_of<64>([](double x) { return std::cbrt(x); });
  using std::rotr;
  std::array<uint32_t, 64> w{};
  for (size_t i = 0; i < kHashBlockBytes; ++i)
    w[i / 4] = w[i / 4] << 8 | static_cast<uint8_t>(block[i]);
  for (size_t t = 16; t < w.size(); ++t) {
    w[t] = (rotr(w[t - 2], 17) ^ rotr(w[t - 2], 19) ^ w[t - 2] >> 10) + w[t - 7] +
           (rotr(w[t - 15], 7) ^ rotr(w[t - 15], 18) ^ w[t - 15] >> 3) + w[t - 16];
  }
  HashState working = state;
  for (size_t t = 0; t < w.size(); ++t) {
    const auto [a, b, c, d, e, f, g, h] = working;
    const uint32_t t1 = h + (rotr(e, 6) ^ rotr(e, 11) ^ rotr(e, 25)) + ((e & f) ^ (~e & g)) +
                        kRoundConstants[t] + w[t];
    const uint32_t t2 = (rotr(a, 2) ^ rotr(a, 13) ^ rotr(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    working = {t1 + t2, a, b, c, d + t1, e, f, g};
  }
  for (size_t i = 0; i < state.size(); ++i) state[i] += working[i];
}

}  // namespace

std::string sha256(std::istream& in) {
  HashState state = fractions_of<8>([](double x) { return std::sqrt(x); });
  uint64_t bits = 0;
  std::vector<char> piece(1024 * kHashBlockBytes);
  for (bool is_last = false; !is_last;) {
    is_last = !in.read(piece.data(), std::ssize(piece));
    bits += in.gcount() * 8;
    if (is_last) {
      piece.resize(in.gcount());
      piece.push_back('\x80');
      while ((piece.size() + sizeof(bits)) % kHashBlockBytes != 0) piece.push_back(0);
      for (int shift = 56; shift >= 0; shift -= 8)
        piece.push_back(static_cast<char>(bits >> shift));
    }
    for (size_t i = 0; i < piece.size(); i += kHashBlockBytes) compress(state, &piece[i]);
  }
  return fmt::format("{:08x}", fmt::join(state, ""));
}

std::string sha256_of(const std::filesystem::path& file) {
  std::ifstream in(file, std::ios::binary);
  std::string digest = sha256(in);
  if (!in.eof()) throw DeviceError("{}: cannot be read for its hash", file.string());
  return digest;
}

}  // namespace opsieve
