#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/device.h"
#include "core/util/named.h"
#include "operators/signature.h"

namespace opsieve {

inline constexpr std::string_view kDefaultDevice = "auto";

struct DeviceOptions {
  // The interpreter of a python: device whose spec names none. Empty for the python3 on PATH.
  std::string python;
  // A native device runs in this process, where a fuzzer sees its coverage and a crash is fatal.
  bool in_process = false;
  // How long any call may take. Without it, the limit follows what the device usually takes.
  std::optional<double> timeout_seconds;
  // Once this is set, a call that is slow to answer is given up as exhausted.
  const std::atomic<bool>* cancelled = nullptr;
  // Tells the user why nothing is happening, as during the wait for a hang. One line, no newline.
  std::function<void(std::string_view)> say_while_waiting;
  // Those of the run. With none, the built-in ones.
  std::vector<std::string> operators;
  // Of those that come from files.
  Named<Signature> signatures;
};

// The device never changes a call's tensors: what an operator writes in place comes back as an
// output. Throws InputError for a bad spec, and DeviceError if the device cannot start.
std::unique_ptr<Device> open_device(std::string_view spec, const DeviceOptions& options = {});

}  // namespace opsieve
