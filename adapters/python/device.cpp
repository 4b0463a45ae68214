#include "adapters/python/device.h"

#include <filesystem>

#include "adapters/python/protocol.h"
#include "adapters/soc.h"
#include "adapters/worker/supervisor.h"
#include "core/util/error.h"
#include "operators/dialect.h"

namespace opsieve::python {
namespace {

// The user's own functions.
class Functions final : public Device {
 public:
  Functions(const Settings& settings, const DeviceOptions& options)
      : device_(worker::supervise(settings.spec, protocol(settings, kDialect), options)) {}

  const DeviceInfo& info() const override { return device_->info(); }
  bool restart() override { return device_->restart(); }
  double seconds_compiling() const override { return device_->seconds_compiling(); }

  Outcome run(const Call& call) override { return run_during(call, {}); }

  // A storage includes the band after it, but not a guard page. So where torch objects to a view
  // at the page, the band shows whether the view was written to.
  Outcome run_during(const Call& call, const IdleTask& idle_task) override {
    Outcome outcome = device_->run_during(call, idle_task);
    if (!call.at_guard_page || outcome.status != Outcome::Status::refused ||
        outcome.message.find("out of bounds for storage") == std::string::npos) {
      return outcome;
    }
    Call banded = call;
    banded.at_guard_page = false;
    Outcome second = device_->run(banded);
    return second.memory_faults.empty() ? outcome : second;
  }

 private:
  static constexpr operators::Dialect kDialect{.has_dtype_codes = false};

  std::unique_ptr<Device> device_;
};

// torch_npu itself, whose CANN decides how a call is spelled.
class TorchNpu final : public Device {
 public:
  TorchNpu(const Settings& settings, const DeviceOptions& options)
      : device_(worker::supervise(settings.spec, protocol(settings, dialect_), options)),
        info_(device_->info()) {
    // It allocates its outputs in C++, where they cannot be poisoned for certain.
    info_.unsupported_checks.emplace_back("unwritten");
    if (const std::string* card = info_.facts.find("card")) info_.target = target_of_soc(*card);
  }

  const DeviceInfo& info() const override { return info_; }
  bool restart() override { return device_->restart(); }
  double seconds_compiling() const override { return device_->seconds_compiling(); }

  Outcome run(const Call& call) override { return run_during(call, {}); }

  Outcome run_during(const Call& call, const IdleTask& idle_task) override {
    IdleTask undone = idle_task;
    return probed_.run(call, [&](const Call& each, const operators::Dialect& dialect) {
      dialect_ = dialect;
      return device_->run_during(each, std::exchange(undone, {}));
    });
  }

 private:
  operators::ProbedDialect probed_;
  operators::Dialect dialect_;
  std::unique_ptr<Device> device_;
  DeviceInfo info_;
};

Settings settings_of(const DeviceSpec& spec, const DeviceOptions& options) {
  spec.allow_only({"to", "python", "function"});
  const std::string& name = spec.argument;
  if (name.empty() && options.signatures.empty()) {
    throw InputError("device {:?}: name a file or a module, as in python:my_kernel.py", spec.text);
  }
  const bool is_file = spec.names_a_file();
  if (std::error_code error; is_file && !std::filesystem::is_regular_file(name, error)) {
    throw InputError("device {:?}: {}: {}", spec.text, name,
                     error ? error.message() : "is not a regular file");
  }
  return {.spec = spec.text,
          .interpreter = interpreter_of(spec, options.python),
          .name = name,
          .is_file = is_file,
          .to = spec.option("to"),
          .function = spec.option("function"),
          .signatures = options.signatures};
}

}  // namespace

std::string interpreter_of(const DeviceSpec& spec, const std::string& otherwise) {
  return spec.option("python", otherwise.empty() ? "python3" : otherwise);
}

std::unique_ptr<Device> open(const DeviceSpec& spec, const DeviceOptions& options) {
  const Settings settings = settings_of(spec, options);
  if (settings.is_torch_npu()) return std::make_unique<TorchNpu>(settings, options);
  return std::make_unique<Functions>(settings, options);
}

}  // namespace opsieve::python
