#include <charconv>
#include <cstdlib>

#include "adapters/aclnn/device.h"
#include "adapters/install.h"
#include "adapters/module.h"

namespace opsieve::aclnn {
namespace {

// Whether an option of two values has the one that is not its default.
bool chooses(const DeviceSpec& spec, std::string_view key, std::string_view usual,
             std::string_view other) {
  const std::string value = spec.option(key);
  if (value.empty() || value == usual || value == other) return value == other;
  throw InputError("device {:?}: {} is {} or {}, not {:?}", spec.text, key, usual, other, value);
}

Settings settings_of(const DeviceSpec& spec) {
  return {.spec = spec.text,
          .guards_padding = chooses(spec, "padding", "free", "guarded"),
          .storage_shape = chooses(spec, "storage", "flat", "shaped") ? StorageShape::shaped
                                                                      : StorageShape::flat,
          .bindings = spec.aclnn_bindings};
}

int32_t card_of(const DeviceSpec& spec) {
  int32_t card = 0;
  const char* end = spec.argument.data() + spec.argument.size();
  const auto [stop, error] = std::from_chars(spec.argument.data(), end, card);
  if (spec.argument.empty() || (stop == end && error == std::errc() && card >= 0)) return card;
  throw InputError("device {:?}: {:?} is not a card's number", spec.text, spec.argument);
}

void allow_no_argument(const DeviceSpec& spec) {
  if (!spec.argument.empty())
    throw InputError("device {:?}: {} takes nothing after a colon", spec.text, spec.kind);
}

std::unique_ptr<Device> open_cann(const DeviceSpec& spec) {
  spec.allow_only({"package", "padding", "storage"});
  Settings settings = settings_of(spec);
  settings.card = card_of(spec);
  const std::string package = spec.option("package");
  return make_device(package.empty() ? Cann::installed() : Cann::with_package(package), settings);
}

std::unique_ptr<Device> open_sim(const DeviceSpec& spec, std::string notice) {
  allow_no_argument(spec);
  spec.allow_only({"chip", "fault", "variant", "seed", "padding", "storage"});
  Settings settings = settings_of(spec);
  settings.notice = std::move(notice);
  // The library has no interface but ACL's, so it is set up as CANN is, by the environment.
  setenv("OPSIEVE_SIM_CHIP", spec.option("chip").c_str(), 1);
  setenv("OPSIEVE_SIM_FAULTS", spec.option("fault").c_str(), 1);
  setenv("OPSIEVE_SIM_VARIANTS", spec.option("variant").c_str(), 1);
  setenv("OPSIEVE_SIM_SEED", spec.option("seed").c_str(), 1);
  unsetenv("ASCEND_RT_VISIBLE_DEVICES");
  try {
    return make_device(Cann::in_one(module_folder() / "libopsieve_sim.so"), settings);
  } catch (const Failed& failure) {
    if (failure.status != acl::kInvalidParameter) throw;
    throw InputError("device {:?}: {}", spec.text, failure.message);
  }
}

std::unique_ptr<Device> open_by_kind(const DeviceSpec& spec) {
  if (spec.kind == "aclnn") return open_cann(spec);
  if (spec.kind == "sim") return open_sim(spec, "");
  allow_no_argument(spec);
  spec.allow_only({});
  DeviceSpec chosen = spec;
  chosen.text = chosen.kind = Cann::is_present() ? "aclnn" : "sim";
  if (chosen.kind == "aclnn") return open_cann(chosen);
  return open_sim(chosen, "no Ascend card and no CANN here, so this tests the software NPU, sim");
}

}  // namespace
}  // namespace opsieve::aclnn

extern "C" [[gnu::visibility("default")]] opsieve::OpenFromModule opsieve_open_device;

opsieve::Device* opsieve_open_device(const opsieve::DeviceSpec& spec) {
  try {
    return opsieve::aclnn::open_by_kind(spec).release();
  } catch (const opsieve::DeviceError& error) {
    throw opsieve::DeviceError("{}: {}", spec.text, error.what());
  }
}
