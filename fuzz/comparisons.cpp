// libFuzzer keeps the last few comparisons, which a kernel's inner loops flood, and matches them
// against raw bytes. These hooks keep one for each site instead. CMakeLists.txt links them in place
// of libFuzzer's.

#include "fuzz/comparisons.h"

#include <algorithm>
#include <array>

namespace opsieve {
namespace {

// Plain memory: a kernel's threads may race on it, which at worst garbles a hint.
std::array<Comparand, 4096> by_site;
uint64_t noted = 0;

__attribute__((no_sanitize("address", "undefined"))) inline void note(void* caller, int64_t seen,
                                                                      int64_t wanted,
                                                                      bool is_constant) {
  const auto site = reinterpret_cast<uintptr_t>(caller);
  Comparand& slot = by_site[site % by_site.size()];
  if (slot.site == 0) slot = {site, seen, wanted, is_constant, noted++};
}

}  // namespace

std::vector<Comparand> take_comparisons() {
  std::vector<Comparand> taken;
  for (Comparand& slot : by_site) {
    if (slot.site != 0) taken.push_back(slot);
    slot.site = 0;
  }
  // Addresses shift with as little as the name of the build folder, and must not steer the search.
  std::ranges::sort(taken, {}, &Comparand::turn);
  return taken;
}

}  // namespace opsieve

#pragma GCC visibility push(default)
extern "C" {
void opsieve_trace_const_cmp4(int32_t constant, int32_t value) {
  opsieve::note(__builtin_return_address(0), value, constant, true);
}
void opsieve_trace_const_cmp8(int64_t constant, int64_t value) {
  opsieve::note(__builtin_return_address(0), value, constant, true);
}
void opsieve_trace_cmp4(int32_t first, int32_t second) {
  opsieve::note(__builtin_return_address(0), first, second, false);
}
void opsieve_trace_cmp8(int64_t first, int64_t second) {
  opsieve::note(__builtin_return_address(0), first, second, false);
}
}
#pragma GCC visibility pop
