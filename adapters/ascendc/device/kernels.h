#pragma once

#include <functional>
#include <map>
#include <set>

#include "adapters/ascendc/compile/kernel_library.h"
#include "core/device.h"

namespace opsieve::ascendc {

// The builds of one operator's kernel, and what calls have reached in them.
class Kernels {
 public:
  // It runs a step that may take as long as compiling does.
  using Patiently = std::function<void(const std::function<void()>&)>;
  // How a canonical path is shown to the user.
  using ShownPath = std::function<std::string(const fs::path&)>;

  Kernels(KernelBuilder builder, Patiently patiently, ShownPath shown)
      : builder_(std::move(builder)), patiently_(std::move(patiently)), shown_(std::move(shown)) {}

  const Sources& sources() const { return builder_.sources(); }

  // Null if the kernel has no code for the key. Throws DeviceError.
  const KernelLibrary* prepare(const std::vector<int32_t>& dtypes, uint64_t key);
  // Adds the points that are new since the last time.
  void take_coverage(std::vector<CoveragePoint>& points);

 private:
  struct Loaded {
    KernelLibrary library;
    // Of library.lines.
    std::vector<const BlockLine*> unreached;
    bool has_run = false;
  };

  Loaded& loaded_from(const fs::path& built);

  KernelBuilder builder_;
  Patiently patiently_;
  ShownPath shown_;
  std::map<fs::path, Loaded> by_folder_;
  std::map<std::pair<std::vector<int32_t>, uint64_t>, Loaded*> by_call_;
  std::vector<CoveragePoint> news_;
};

}  // namespace opsieve::ascendc
