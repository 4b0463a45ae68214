#pragma once

#include <cstdint>

// How often a question about a case is asked. A slight error shows with only some values, and a
// race in only some calls, so one call that passes proves little.
namespace opsieve {

// The most sets of values to try. A larger case costs more, and is likelier to show an error.
struct Samples {
  int64_t most_small_elements;
  uint32_t if_small;
  uint32_t if_medium;
  uint32_t if_large;

  constexpr uint32_t for_size(int64_t elements) const {
    return elements <= most_small_elements ? if_small : elements <= 4096 ? if_medium : if_large;
  }
};

// While shrinking, a failure that is missed costs little. An explanation must be surer.
inline constexpr Samples kSamplesToShrink{16, 24, 3, 0};
inline constexpr Samples kSamplesToExplain{256, 96, 12, 2};
inline constexpr Samples kSamplesOfSeverity{256, 200, 16, 2};

// A call that fails by chance is repeated until this many failures should have come. With 18, such
// a bug is missed once in a hundred million tries.
inline constexpr int64_t kFailuresToShrink = 3;
inline constexpr int64_t kFailuresToExplain = 8;
inline constexpr int64_t kFailuresToBeSure = 18;

}  // namespace opsieve
