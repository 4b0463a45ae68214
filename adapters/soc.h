#pragma once

#include <string_view>

namespace opsieve {

// The target for what aclrtGetSocName() returns. Empty for a chip that has none.
inline std::string_view target_of_soc(std::string_view soc) {
  if (soc.starts_with("Ascend950")) return "950";
  // A bare Ascend910B is the first 910, and Ascend910_93 is the A3.
  const bool is_a2 = soc.starts_with("Ascend910B") && soc != "Ascend910B";
  return is_a2 || soc.starts_with("Ascend910_93") ? "a2" : "";
}

}  // namespace opsieve
