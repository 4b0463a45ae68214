#include "reference/target.h"

#include "core/util/error.h"
#include "core/util/lists.h"
#include "core/util/words.h"
#include "core/value.h"

namespace opsieve {

std::string_view name_of(Chip chip) {
  return chip == Chip::a2 ? "a2" : chip == Chip::ascend950 ? "950" : "generic";
}

Chip parse_chip(std::string_view name) {
  if (name == "generic") return Chip::generic;
  if (is_one_of(name, {"a2", "A2", "a3", "A3"})) return Chip::a2;
  if (name == "950") return Chip::ascend950;
  throw InputError("{:?} is not a target{}; the targets are generic, a2 (also for A3) and 950",
                   name, did_you_mean(name, {"generic", "a2", "950"}));
}

ProfileChoice ProfileChoice::parse(std::string_view text, Chip chip) {
  ProfileChoice choice{chip};
  for (const std::string& part : split(text, ',')) {
    const std::vector<std::string> setting = split(part, '=');
    if (setting.size() == 2 && is_one_of(setting[0], {"sigmoid", "rsqrt", "exp"})) {
      const double units = number_of(parse_value(setting[1])).value_or(0);
      if (!(units >= 1 && units <= 0x1p20)) {
        throw InputError("{:?}: the accuracy must be from 1 to 1048576 unit roundoffs", part);
      }
      auto& [sigmoid, rsqrt, exp] = choice.accuracy;
      (setting[0] == "sigmoid" ? sigmoid : setting[0] == "exp" ? exp : rsqrt) = units;
    } else if (is_one_of(part, {"generic", "a2", "950", "eager"})) {
      choice.eager = part == "eager";
      choice.chip = choice.eager ? Chip::generic : parse_chip(part);
    } else {
      throw InputError(
          "{:?} is not a profile{}; the profiles are generic, a2, 950 and eager, and each may be "
          "followed by ,sigmoid=UNITS, ,rsqrt=UNITS and ,exp=UNITS",
          part,
          did_you_mean(setting[0], {"generic", "a2", "950", "eager", "sigmoid", "rsqrt", "exp"}));
    }
  }
  return choice;
}

std::string ProfileChoice::text() const {
  std::string result(eager ? "eager" : name_of(chip));
  if (accuracy.sigmoid != Accuracy().sigmoid)
    result += fmt::format(",sigmoid={}", accuracy.sigmoid);
  if (accuracy.rsqrt != Accuracy().rsqrt) result += fmt::format(",rsqrt={}", accuracy.rsqrt);
  if (accuracy.exp != Accuracy().exp) result += fmt::format(",exp={}", accuracy.exp);
  return result;
}

}  // namespace opsieve
