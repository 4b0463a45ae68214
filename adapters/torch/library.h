#pragma once

#include <optional>
#include <string>

#include "adapters/device_spec.h"

namespace opsieve::libtorch {

// A shared library that registers a backend or operators with libtorch as it is loaded. It stays
// loaded, since libtorch keeps pointers into it.
class Library {
 public:
  // The spec's `library`, or for an NPU the loader's libtorch_npu.so. Throws DeviceError.
  static std::optional<Library> load(const DeviceSpec& spec, bool is_npu);

  // Starts torch_npu on a card, and stops it when the process exits.
  void start_npu(int card) const;

  std::string path() const;
  // Empty unless the library links CANN.
  std::string soc() const;

 private:
  explicit Library(void* handle) : handle_(handle) {}

  void* handle_;
};

}  // namespace opsieve::libtorch
