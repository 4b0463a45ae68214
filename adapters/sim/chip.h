#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "adapters/aclnn/abi.h"

namespace opsieve::sim {

using acl::Status;
using acl::Type;

struct Chip {
  std::string_view name;
  const char* soc;
  int64_t cores;
  int64_t buffer_bytes;   // the unified buffer of one core
  int64_t padding_bytes;  // after each allocation's last block
};

inline constexpr Chip kA2{"a2", "Ascend910B1", 48, 196608, 32};
inline constexpr Chip k950{"950", "Ascend950PR_9599", 72, 253952, 0};

// The one that aclInit chose.
const Chip& chip();
inline bool is_a2() { return &chip() == &kA2; }

inline constexpr int64_t kBlockBytes = 32;

constexpr int64_t ceil_div(int64_t count, int64_t unit) { return (count + unit - 1) / unit; }
constexpr int64_t round_up(int64_t count, int64_t unit) { return ceil_div(count, unit) * unit; }

// Thrown inside the library. It leaves as a status and the recent error message.
struct Failure {
  Status status;
  std::string message;
};

// A breach of the C interface's rules. Every later synchronisation fails with it too, so a caller
// that drops a status is still caught.
struct Misuse : Failure {};

[[noreturn]] inline void misuse(const std::string& what) {
  throw Misuse{{acl::kInvalidRuntimeParameter, what}};
}

}  // namespace opsieve::sim
