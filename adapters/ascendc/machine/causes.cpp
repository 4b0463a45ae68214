#include "adapters/ascendc/machine/causes.h"

#include <cstring>

namespace opsieve::ascendc {

Shadow Causes::add(const Cause& cause) {
  size_t index = causes_.size();
  for (size_t i = causes_.size(); i-- > 0;) {
    const Cause& known = causes_[i];
    if (known.site.line == cause.site.line && known.site.file == cause.site.file &&
        known.text == cause.text && known.other.line == cause.other.line) {
      index = i;
      break;
    }
  }
  if (index + kFirst > 255) {
    --index;  // A shadow has no room for more, so the last one stands for the rest.
  } else if (index == causes_.size()) {
    causes_.push_back(cause);
  }
  return static_cast<Shadow>((index + kFirst) << 8 | kAllBits);
}

bool Causes::is_race(Shadow shadow) const {
  const Report::Kind kind = of(shadow).kind;
  return kind == Report::Kind::kPipeRace || kind == Report::Kind::kCoreRace;
}

std::string describe(const Site& site) {
  if (site.line == 0) return "an earlier call";
  const char* slash = std::strrchr(site.file, '/');
  return std::string(site.name) + " (" + (slash == nullptr ? site.file : slash + 1) + ":" +
         std::to_string(site.line) + ")";
}

Report report_of(const Cause& cause, const std::string& consequence) {
  std::string text = cause.text;
  if (const size_t place = text.find("%s"); place != std::string::npos) {
    std::string other = describe(cause.other);
    if (cause.kind == Report::Kind::kCoreRace) {
      other += " on core " + std::to_string(cause.other_core);
    }
    text.replace(place, 2, other);
  }
  if (!consequence.empty()) text += " " + consequence;
  return {cause.kind, std::string(cause.site.name) + " " + text, cause.site.file, cause.site.line,
          cause.core};
}

}  // namespace opsieve::ascendc
