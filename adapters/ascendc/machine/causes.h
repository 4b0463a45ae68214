// Why a byte is undefined. The cause travels with the byte, and is reported only if the byte
// reaches a result.
#pragma once

#include <string>
#include <vector>

#include "adapters/ascendc/include/kernel/model/instructions.h"
#include "adapters/ascendc/machine/launch.h"

namespace opsieve::ascendc {

// The shadow of memory that nothing has written. It gets a cause of its own when it is read.
constexpr Shadow kNeverWritten = 0x01ff;
constexpr Shadow kAllBits = 0x00ff;

struct Cause {
  Report::Kind kind;
  // Continues a sentence that begins with the call's name. A %s stands for the other call.
  const char* text;
  Site site;
  Site other = site;
  int core = 0;
  int other_core = 0;
};

class Causes {
 public:
  void clear() { causes_.clear(); }
  // The shadow of a byte that is wholly undefined for this cause.
  Shadow add(const Cause& cause);
  const Cause& of(Shadow shadow) const { return causes_[(shadow >> 8) - kFirst]; }
  bool is_race(Shadow shadow) const;

 private:
  static constexpr int kFirst = 2;
  std::vector<Cause> causes_;
};

// Such as "DataCopy (my_op.h:12)".
std::string describe(const Site& site);
Report report_of(const Cause& cause, const std::string& consequence = {});

}  // namespace opsieve::ascendc
