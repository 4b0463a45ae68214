#pragma once

#include <cstdint>
#include <vector>

namespace opsieve {

// Two whole numbers that instrumented code compared.
struct Comparand {
  // Where in the code.
  uintptr_t site = 0;
  int64_t seen = 0;
  int64_t wanted = 0;
  // `wanted` is written in the code.
  bool is_constant = false;
  // Larger for one that ran later.
  uint64_t turn = 0;
};

// The first comparison at each site since the last call, in the order they ran. Only a device's
// code reports any.
std::vector<Comparand> take_comparisons();

}  // namespace opsieve
