#pragma once

#include <string>
#include <vector>

#include "core/schema.h"
#include "core/util/json.h"
#include "reference/target.h"

namespace opsieve::declared {

// A constraint that only one chip's kernel has. A case outside it is undocumented on that chip.
struct ChipLimit {
  Chip chip;
  Constraint rule;
};

struct Law {
  std::string name;
  std::string statement;
  // It holds of the outputs as they are, and not only of the true values.
  bool is_exact = false;
};

// One operator of an operator file. python/opsieve/description.py writes it, and has checked it.
struct Declaration {
  Schema schema;
  // Absolute, for Python to import.
  std::string path;
  // The inputs and attributes, in the order that its functions take them.
  std::vector<std::string> arguments;
  std::vector<ChipLimit> chip_limits;
  std::vector<Law> laws;
  ProfileChoice profile;
  bool distributes = false;
  bool any_tie = false;
  bool refuses_wrong_shapes = false;

  // Throws InputError.
  static Declaration read(const Field& field);
};

}  // namespace opsieve::declared
