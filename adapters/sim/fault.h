#pragma once

#include <string_view>

#include "adapters/sim/chip.h"

namespace opsieve::sim {

// A defect that can be switched on by name. Define one at namespace scope, beside its kernel, and
// test it as a bool.
class Fault {
 public:
  // `only_on` is the one chip whose code has the defect, if the other's has not.
  Fault(std::string_view name, std::string_view summary, const Chip* only_on = nullptr);

  explicit operator bool() const { return is_on_; }

  // Switches on exactly the faults in "NAME+NAME". Throws a Failure that lists them all if one is
  // unknown.
  static void select(std::string_view names);

 private:
  static void switch_on(std::string_view name);

  std::string_view name_;
  std::string_view summary_;
  const Chip* only_on_;
  mutable bool is_on_ = false;
};

// What faults do that no arithmetic can.

// A core waits for an event that never comes, until the device's watchdog ends the kernel.
[[noreturn]] void deadlock();
// Host code that never returns.
[[noreturn]] void spin();
// Host code that dies of a signal, on processors that would let a division by zero pass too.
[[noreturn]] void die_of(int signal);

}  // namespace opsieve::sim
