#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "adapters/sim/chip.h"

namespace opsieve::sim {

// Code that is off unless it is asked for by name. Define one at namespace scope, beside its
// kernel, and test it as a bool.
class Switch {
 public:
  explicit operator bool() const { return is_on_; }

  // Of one kind, switches on exactly those in "NAME+NAME". Throws a Failure that lists them all if
  // one is unknown.
  static void select(std::string_view kind, std::string_view names);

 protected:
  Switch(std::string_view kind, std::string_view name, std::string_view summary,
         const Chip* only_on);

 private:
  static void switch_on(std::string_view kind, std::string_view name);

  std::string_view kind_;
  std::string_view summary_;
  const Chip* only_on_;
  mutable bool is_on_ = false;
};

// A defect. `only_on` is the one chip whose code has it, if the other's has not.
struct Fault : Switch {
  Fault(std::string_view name, std::string_view summary, const Chip* only_on = nullptr)
      : Switch("fault", name, summary, only_on) {}
};

// Another correct way to compute the same thing.
struct Variant : Switch {
  Variant(std::string_view name, std::string_view summary, const Chip* only_on = nullptr)
      : Switch("variant", name, summary, only_on) {}
};

// What faults do that no arithmetic can.

// A core waits for an event that never comes, until the device's watchdog ends the kernel.
[[noreturn]] void deadlock();
// Host code that never returns.
[[noreturn]] void spin();
// Host code that dies of a signal, on processors that would let a division by zero pass too.
[[noreturn]] void die_of(int signal);
// A race is lost. As on a card, neither the call nor the calls before it decide when.
bool one_in(int times);
// With a seed, which may be any text, the same calls lose the same races after each start.
void seed_races(std::string_view seed);

// A cache of one entry, whose key leaves out something that the value depends on.
template <class Value>
class StaleCache {
 public:
  Value recall(const std::vector<int64_t>& key, Value fresh) {
    if (key != key_) value_ = fresh;
    key_ = key;
    return value_;
  }

 private:
  std::vector<int64_t> key_;
  Value value_{};
};

}  // namespace opsieve::sim
