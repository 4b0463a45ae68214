#pragma once

#include <cstdlib>
#include <string>

// A test sets the stand-in up through environment variables that start with STAND_IN_.
namespace stand_in {

// Empty if it is not set.
inline std::string setting(const std::string& name) {
  const char* value = std::getenv(("STAND_IN_" + name).c_str());
  return value != nullptr ? value : "";
}

// As after a kernel's fault, every later copy fails with this text.
inline std::string sticky_error;

}  // namespace stand_in
