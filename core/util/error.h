#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace opsieve {

// These are visible so that they can be caught across a loadable module's edge.
class [[gnu::visibility("default")]] Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> text, Args&&... args)
      : std::runtime_error(fmt::format(text, std::forward<Args>(args)...)) {}
};

// Bad usage or a bad input file: exit status 2.
class [[gnu::visibility("default")]] InputError : public Error {
 public:
  using Error::Error;
};

// Runs `action`. If that throws InputError, the formatted text goes before the message.
template <class Action, class... Args>
auto with_error_prefix(Action action, fmt::format_string<Args...> prefix, Args&&... args) {
  try {
    return action();
  } catch (const InputError& error) {
    throw InputError("{}{}", fmt::format(prefix, std::forward<Args>(args)...), error.what());
  }
}

// An operator file's function cannot be bounded on a case that the file declares.
class GoldenError : public InputError {
 public:
  using InputError::InputError;
};

// A device that cannot start or cannot go on: exit status 3.
class [[gnu::visibility("default")]] DeviceError : public Error {
 public:
  using Error::Error;
};

}  // namespace opsieve
