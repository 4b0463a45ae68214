#pragma once

#include <optional>

#include "adapters/aclnn/launch.h"

namespace opsieve::aclnn {

// One operator of one CANN.
class Binding {
 public:
  // `is_newest` if the entry is the first of the operator's functions.
  Binding(Launcher& launcher, Entry entry, bool is_newest);

  Outcome call(const Call& call);

 private:
  Outcome call_in(const Call& call, double clamp_off);

  Launcher& launcher_;
  Entry entry_;
  FirstPhaseCaller caller_;
  bool is_newest_;
  // The clamp limit that this CANN takes to mean none, once it is known.
  std::optional<double> clamp_off_;
};

}  // namespace opsieve::aclnn
