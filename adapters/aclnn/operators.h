#pragma once

#include <optional>

#include "adapters/aclnn/launch.h"

namespace opsieve::aclnn {

// One operator of one CANN.
class Binding {
 public:
  // The entry has one of the function's names.
  Binding(Launcher& launcher, Entry entry, const operators::Function& function);

  Outcome call(const Call& call);

 private:
  Outcome call_in(const Call& call, double clamp_off);

  Launcher& launcher_;
  Entry entry_;
  FirstPhaseCaller caller_;
  const operators::Function& function_;
  // The clamp limit that this CANN takes to mean none, once it is known.
  std::optional<double> clamp_off_;
};

}  // namespace opsieve::aclnn
