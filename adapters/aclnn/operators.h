#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "adapters/aclnn/launch.h"

namespace opsieve::aclnn {

// One operator of one CANN.
struct Binding {
  Launcher& launcher;
  Entry entry;
  // The entry is the first of its convention's names.
  bool is_newest;
  // The clamp limit that this CANN takes to mean none, once it is known.
  std::optional<double> clamp_off;
};

// How an operator's Call becomes aclnn's arguments.
struct Convention {
  std::string_view op;
  // The newest first.
  std::vector<const char*> names;
  Outcome (*call)(Binding&, const Call&);
};

std::span<const Convention> conventions();

}  // namespace opsieve::aclnn
