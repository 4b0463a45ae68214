#pragma once

namespace opsieve {

// Exit statuses.
inline constexpr int kNothingFound = 0;
inline constexpr int kFindings = 1;
inline constexpr int kBadInput = 2;
inline constexpr int kNoVerdict = 3;

}  // namespace opsieve
