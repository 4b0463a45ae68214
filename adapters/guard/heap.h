#pragma once

#include <malloc.h>

namespace opsieve {

// By default glibc maps and unmaps large blocks as they come and go, and a case then spends more on
// page faults than on its values. With this, later cases use the pages of earlier ones.
inline void keep_heap_warm() {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 128 << 20);
#endif
}

}  // namespace opsieve
