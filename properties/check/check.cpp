#include "properties/check/check.h"

#include <algorithm>
#include <array>

#include "core/util/error.h"
#include "core/util/lists.h"
#include "core/util/words.h"

namespace opsieve {
namespace {

// In the order of Check.
constexpr std::array<std::string_view, 11> kNames = {
    "value",         "invariant",        "unwritten",     "overrun",
    "input-changed", "nondeterministic", "refused-valid", "accepted-invalid",
    "crash",         "timeout",          "sanitizer"};

// In the order of DamageKind.
constexpr std::array<std::string_view, 8> kDamageNames = {"",    "rounding", "far",    "zero",
                                                          "nan", "infinity", "finite", "shape"};

}  // namespace

std::string_view name_of(Check check) { return kNames[static_cast<size_t>(check)]; }

std::vector<std::string> names_of(const std::vector<Check>& checks) {
  return transformed(checks, [](Check check) { return std::string(name_of(check)); });
}

Check parse_check(std::string_view name) {
  const auto* found = std::ranges::find(kNames, name);
  if (found == kNames.end()) {
    throw InputError("{:?} is not a check{}; the checks are {}", name, did_you_mean(name, kNames),
                     join(kNames, ", "));
  }
  return static_cast<Check>(found - kNames.begin());
}

std::string Symptom::damage_text() const {
  return std::string(kDamageNames[static_cast<size_t>(damage)]) + gist;
}

void Symptom::set_damage(const std::string& text) {
  const auto* const name = std::ranges::find(kDamageNames, text);
  const bool is_a_kind = check == Check::value && name != kDamageNames.end();
  damage = is_a_kind ? static_cast<DamageKind>(name - kDamageNames.begin()) : DamageKind::none;
  gist = is_a_kind ? "" : text;
}

}  // namespace opsieve
