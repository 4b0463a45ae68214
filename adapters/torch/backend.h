#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <string_view>

#include "adapters/device_spec.h"
#include "core/device.h"

namespace opsieve::libtorch {

using Tensors = Named<at::Tensor>;

// One torch device, such as cpu or npu:1. It moves a call's tensors there and back, and says what
// an exception means.
class Backend {
 public:
  // Takes the inputs on the device and returns the outputs. It refuses the call by throwing.
  using Kernel = std::function<Tensors(const Tensors& inputs)>;

  // Throws InputError for a bad spec, and DeviceError if the device cannot start.
  Backend(const DeviceSpec& spec, std::string_view default_device);

  // It names no target: that depends on what the kernels are.
  const DeviceInfo& info() const { return info_; }

  Outcome run(const Call& call, const Kernel& kernel) const;

 private:
  void start(const DeviceSpec& spec, const std::string& name);
  void poison_free_memory(const Call& call) const;
  // `failure`, or what has happened to the device if it no longer answers.
  Outcome diagnose(Outcome failure) const;

  at::Device device_ = at::kCPU;
  // Reading it back waits for the device, and fails once the device has faulted.
  at::Tensor canary_;
  DeviceInfo info_;
};

// The two devices that run on a Backend. aten[:DEVICE] composes the operators of libtorch's, and
// torch[:DEVICE] calls those that are registered under torch_npu's names.
std::unique_ptr<Device> open_aten(const DeviceSpec& spec);
std::unique_ptr<Device> open_dispatcher(const DeviceSpec& spec);

}  // namespace opsieve::libtorch
