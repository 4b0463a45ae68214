#include "core/device.h"

#include <ATen/Parallel.h>
#include <ATen/ops/zeros.h>
#include <torch/version.h>

#include "adapters/aten/kernels.h"
#include "adapters/aten/tensors.h"
#include "adapters/module.h"
#include "core/error.h"

namespace opsieve::aten {
namespace {

using Kernel = Outputs (*)(const Arguments&);

const Named<Kernel>& kernels() {
  static const Named<Kernel> kKernels = {
      {"repeat_interleave_backward", repeat_interleave_backward},
      {"swiglu_group_quant_backward", swiglu_group_quant_backward},
      {"apply_rotary_pos_emb", apply_rotary_pos_emb},
      {"mhc_pre", mhc_pre},
      {"anti_quant", anti_quant},
  };
  return kKernels;
}

class AtenDevice final : public Device {
 public:
  explicit AtenDevice(const DeviceSpec& spec)
      : device_(spec.argument.empty() ? "cpu" : spec.argument),
        info_{.spec = spec.text,
              .facts = {{"torch", TORCH_VERSION}},
              .unsupported_checks = {"unwritten", "overrun", "input-changed", "crash", "timeout"}} {
    // Fails now if this libtorch lacks the backend, or the backend holds no data.
    at::zeros({1}, device_).cpu();
  }

  const DeviceInfo& info() const override { return info_; }

  Outcome run(const Call& call) override {
    const Kernel* kernel = kernels().find(call.op);
    if (kernel == nullptr) return Outcome::lack("aten has no " + call.op);
    // How a sum is split over threads changes its last bits, and a finding must replay anywhere.
    if (at::get_num_threads() != 1) at::set_num_threads(1);
    try {
      Outcome outcome;
      for (const auto& [name, output] : (*kernel)({call, device_})) {
        if (std::optional<Tensor> host = from_torch(output)) outcome.outputs.set(name, *host);
      }
      return outcome;
    } catch (const c10::NotImplementedError& error) {
      return Outcome::lack(error.what_without_backtrace());
    } catch (const c10::OutOfMemoryError& error) {
      return {Outcome::Status::exhausted, error.what_without_backtrace()};
    } catch (const c10::Error& error) {
      const std::string message = error.what_without_backtrace();
      const bool lacks_memory = message.find("can't allocate memory") != std::string::npos;
      return {lacks_memory ? Outcome::Status::exhausted : Outcome::Status::refused, message};
    }
  }

 private:
  at::Device device_;
  DeviceInfo info_;
};

}  // namespace

at::Tensor Arguments::operator[](std::string_view name) const {
  const Tensor* input = call.optional_input(name);
  return input != nullptr ? to_torch(*input, device) : at::Tensor();
}

at::Tensor Arguments::floating(std::string_view name) const {
  const Tensor* input = call.optional_input(name);
  TORCH_CHECK(input == nullptr || is_float(input->dtype), name, " must be floating-point");
  return (*this)[name];
}

}  // namespace opsieve::aten

extern "C" [[gnu::visibility("default")]] opsieve::OpenFromModule opsieve_open_device;

opsieve::Device* opsieve_open_device(const opsieve::DeviceSpec& spec) {
  spec.allow_only({});
  try {
    return new opsieve::aten::AtenDevice(spec);
  } catch (const c10::Error& failure) {
    const std::string_view cause = failure.what_without_backtrace();
    throw opsieve::DeviceError("{}: {}", spec.text, cause.substr(0, cause.find('\n')));
  }
}
