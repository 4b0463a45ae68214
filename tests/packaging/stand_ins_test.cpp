// What the wheels have in place of a library must agree with that library.

#include <fmt/ranges.h>
#include <gtest/gtest.h>
#include <openssl/sha.h>
#include <rapidcheck/Random.h>

#include <sstream>

#include "core/util/sha256.h"
#include "packaging/standalone/random_stream.h"

namespace opsieve {
namespace {

TEST(RandomStream, GivesTheNumbersOfRapidcheck) {
  RandomStream::Key key{};
  for (int round = 0; round < 100; ++round) {
    RandomStream ours(key);
    rc::Random theirs(key);
    for (int i = 0; i < 1000; ++i) ASSERT_EQ(ours.next(), theirs.next()) << round << ", " << i;
    for (uint64_t& word : key) word = theirs.next();
  }
}

TEST(Sha256, AgreesWithOpenSslAtTheEdgesOfABlockAndOfARead) {
  rc::Random random(1);
  for (const size_t edge : {0, 65536 - 70}) {
    std::vector<unsigned char> bytes(edge);
    for (unsigned char& byte : bytes) byte = random.next();
    for (; bytes.size() < edge + 140; bytes.push_back(random.next())) {
      std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
      SHA256(bytes.data(), bytes.size(), digest.data());
      std::istringstream in(std::string(bytes.begin(), bytes.end()));
      ASSERT_EQ(sha256(in), fmt::format("{:02x}", fmt::join(digest, ""))) << bytes.size();
    }
  }
}

}  // namespace
}  // namespace opsieve
