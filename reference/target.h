#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "reference/bounds/profile.h"

namespace opsieve {

// Whose contract a device is held to. A3 has A2's.
enum class Chip : uint8_t { generic, a2, ascend950 };

std::string_view name_of(Chip chip);
// Throws InputError.
Chip parse_chip(std::string_view name);

// Whose arithmetic a device is held to.
struct ProfileChoice {
  Chip chip = Chip::generic;
  // Every operation rounds to the tensors' own dtype, as in a chain of PyTorch operators.
  bool eager = false;
  Accuracy accuracy;

  // From NAME[,sigmoid=UNITS][,rsqrt=UNITS][,exp=UNITS]; without NAME it is `chip`. Throws
  // InputError.
  static ProfileChoice parse(std::string_view text, Chip chip);
  std::string text() const;

  bool operator==(const ProfileChoice&) const = default;
};

struct Target {
  Chip chip = Chip::generic;
  ProfileChoice profile;

  static Target of(Chip chip) { return {chip, {chip}}; }
  // The vendor documents the same bits on every call. Other devices promise nothing.
  bool is_deterministic() const { return chip != Chip::generic; }
};

}  // namespace opsieve
