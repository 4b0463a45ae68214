#include <fmt/ranges.h>
#include <gtest/gtest.h>
#include <openssl/sha.h>
#include <rapidcheck/Random.h>

#include <sstream>

#include "core/util/sha256.h"

namespace opsieve {
namespace {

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
