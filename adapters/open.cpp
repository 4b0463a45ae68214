#include "adapters/open.h"

#include "adapters/device_spec.h"
#include "adapters/module.h"
#include "core/error.h"

namespace opsieve {
namespace {

// Gives a device copies of the inputs that it writes in place.
class KeepsInputs final : public Device {
 public:
  explicit KeepsInputs(std::unique_ptr<Device> device) : device_(std::move(device)) {}

  const DeviceInfo& info() const override { return device_->info(); }

  Outcome run(const Call& call) override {
    Call copy = call;
    for (const auto& [name, output] : call.outputs) {
      if (output.in_place) copy.inputs.set(name, call.input(name).clone());
    }
    return device_->run(copy);
  }

 private:
  std::unique_ptr<Device> device_;
};

}  // namespace

std::unique_ptr<Device> open_device(std::string_view text, const DeviceOptions& /*options*/) {
  static const Named<std::string_view> kModules = {
      {"aclnn", "libopsieve_aclnn.so"}, {"sim", "libopsieve_aclnn.so"},
      {"auto", "libopsieve_aclnn.so"},  {"aten", "libopsieve_torch.so"},
      {"torch", "libopsieve_torch.so"}, {"plugin", "libopsieve_plugin.so"}};
  const DeviceSpec spec = DeviceSpec::parse(text);
  const std::string_view* module = kModules.find(spec.kind);
  if (module == nullptr) throw InputError("{:?} is not a device; try {}", text, kDefaultDevice);
  return std::make_unique<KeepsInputs>(open_from_module(*module, spec));
}

}  // namespace opsieve
