#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace opsieve {

class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> text, Args&&... args)
      : std::runtime_error(fmt::format(text, std::forward<Args>(args)...)) {}
};

// Bad usage or a bad input file: exit status 2.
class InputError : public Error {
 public:
  using Error::Error;
};

// A device that cannot start or cannot go on: exit status 3.
class DeviceError : public Error {
 public:
  using Error::Error;
};

}  // namespace opsieve
