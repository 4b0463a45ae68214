#include "adapters/aten/kernels.h"
#include "adapters/torch/backend.h"

namespace opsieve::aten {
namespace {

using Kernel = Outputs (*)(const Arguments&);

const Named<Kernel>& kernels() {
#define OPSIEVE_KERNEL(name) {#name, name},
  static const Named<Kernel> kKernels = {OPSIEVE_BUILT_IN_OPERATORS(OPSIEVE_KERNEL)};
  return kKernels;
}

class AtenDevice final : public Device {
 public:
  explicit AtenDevice(const DeviceSpec& spec) : backend_(spec, "cpu") {}

  const DeviceInfo& info() const override { return backend_.info(); }

  Outcome run(const Call& call) override {
    const Kernel* kernel = kernels().find(call.op);
    if (kernel == nullptr) return Outcome::lack("aten has no " + call.op);
    return backend_.run(call, [&](const auto& inputs) { return (*kernel)({call, inputs}); });
  }

 private:
  libtorch::Backend backend_;
};

}  // namespace

at::Tensor Arguments::operator[](std::string_view name) const {
  const at::Tensor* input = inputs.find(name);
  return input != nullptr ? *input : at::Tensor();
}

at::Tensor Arguments::floating(std::string_view name) const {
  const Tensor* input = call.optional_input(name);
  TORCH_CHECK(input == nullptr || is_float(input->dtype), name, " must be floating-point");
  return (*this)[name];
}

}  // namespace opsieve::aten

std::unique_ptr<opsieve::Device> opsieve::libtorch::open_aten(const DeviceSpec& spec) {
  return std::make_unique<aten::AtenDevice>(spec);
}
