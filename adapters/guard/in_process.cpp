#include "adapters/guard/in_process.h"

#include "adapters/guard/staging.h"
#include "core/util/lists.h"

namespace opsieve {
namespace {

class GuardedDevice final : public Device {
 public:
  explicit GuardedDevice(std::unique_ptr<Device> device)
      : device_(std::move(device)), info_(with_memory_checks(device_->info())) {
    add_once(info_.unsupported_checks, "crash");
    add_once(info_.unsupported_checks, "timeout");
  }

  const DeviceInfo& info() const override { return info_; }

  Outcome run(const Call& call) override {
    if (!fault_.empty()) {
      throw DeviceError("{}: cannot go on in this process after a device fault: {}", info_.spec,
                        fault_);
    }
    const Staging staging(arena_, call, info_);
    Outcome outcome = staging.finish(device_->run(given_to(info_, staging.call())));
    if (outcome.device_faulted) fault_ = outcome.message;
    return outcome;
  }

  std::optional<Plan> plan(const Call& outline) override { return device_->plan(outline); }
  std::vector<CoveragePoint> take_coverage() override { return device_->take_coverage(); }
  double seconds_compiling() const override { return device_->seconds_compiling(); }

 private:
  Arena arena_;
  std::unique_ptr<Device> device_;
  DeviceInfo info_;
  std::string fault_;
};

}  // namespace

std::unique_ptr<Device> guard_in_process(std::unique_ptr<Device> device) {
  return std::make_unique<GuardedDevice>(std::move(device));
}

}  // namespace opsieve
