#include "adapters/device_spec.h"

#include "core/util/error.h"
#include "core/util/lists.h"
#include "core/util/words.h"

namespace opsieve {

DeviceSpec DeviceSpec::parse(std::string_view text) {
  const std::vector<std::string> parts = split(text, ',');
  const size_t colon = parts[0].find(':');
  DeviceSpec spec{std::string(text), parts[0].substr(0, colon)};
  if (colon != std::string::npos) spec.argument = parts[0].substr(colon + 1);
  for (size_t i = 1; i < parts.size(); ++i) {
    const size_t equals = parts[i].find('=');
    const std::string key = parts[i].substr(0, equals);
    if (equals == std::string::npos)
      throw InputError("device {:?}: {:?} is not key=value", text, key);
    if (spec.options.contains(key)) throw InputError("device {:?}: {} is given twice", text, key);
    spec.options.set(key, parts[i].substr(equals + 1));
  }
  return spec;
}

bool DeviceSpec::names_a_file() const {
  if (kind == "python") return argument.ends_with(".py") || argument.find('/') != std::string::npos;
  return kind == "plugin";
}

void DeviceSpec::allow_only(std::initializer_list<std::string_view> keys) const {
  for (const auto& [key, value] : options) {
    if (contains(keys, key)) continue;
    throw InputError("device {:?}: {} has no option {:?}{}{}{}", text, kind, key,
                     did_you_mean(key, keys), keys.size() == 0 ? "" : "; its options are ",
                     join(keys, ", "));
  }
}

std::string DeviceSpec::option(std::string_view key, const std::string& otherwise) const {
  const std::string* value = options.find(key);
  if (value != nullptr && value->empty())
    throw InputError("device {:?}: {} has no value", text, key);
  return value != nullptr ? *value : otherwise;
}

void check_kind(const DeviceSpec& spec) {
  constexpr std::string_view kKinds[] = {"aclnn", "sim",    "auto",   "aten",
                                         "torch", "plugin", "python", "ascendc"};
  if (contains(kKinds, spec.kind)) return;
  throw InputError("{:?} is not a device{}; the kinds are {}", spec.text,
                   did_you_mean(spec.kind, kKinds), join(kKinds, ", "));
}

}  // namespace opsieve
