#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/tensor.h"

namespace opsieve {

// One reason that a result can be wrong.
enum class Check : uint8_t {
  value,
  invariant,
  unwritten,
  overrun,
  input_changed,
  nondeterministic,
  refused_valid,
  accepted_invalid,
  crash,
  timeout,
};

std::string_view name_of(Check check);
std::vector<std::string> names_of(const std::vector<Check>& checks);
// Throws InputError.
Check parse_check(std::string_view name);

// The damage of a wrong value that is only a few steps of its dtype from an allowed one.
inline constexpr std::string_view kSlightDamage = "rounding";

struct Failure {
  Check check = Check::value;
  // What failed: an output, an input, an invariant or a rule of the contract. May be empty.
  std::string part;
  // The kind of wrongness, such as "rounding" or "nan", or the gist of a message.
  std::string damage;
  // As "result[0] = 256, allowed 258 exactly (1 of 1 elements wrong)".
  std::string evidence;
  // Where the wrong elements lie, if that is worth saying.
  std::string extent;
};

}  // namespace opsieve
