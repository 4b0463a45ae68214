#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/util/named.h"

namespace opsieve::aclnn {

// The two phases of an operator, from one library.
struct Entry {
  std::string name;  // of the second phase
  void* first_phase;
  void* second_phase;
  std::filesystem::path library;
  // Where that library's headers are installed, if they are.
  std::filesystem::path headers;
};

// The libraries of a CANN install, opened as they are needed and never closed.
class Cann {
 public:
  // Whether this host has an Ascend card or any sign of CANN.
  static bool is_present();

  // These throw DeviceError.

  // Searches where torch_npu does, in its order.
  static Cann installed();
  // The installed runtime, and no operators but those of this custom package.
  static Cann with_package(const std::filesystem::path& package);
  // One library that is runtime and operators both.
  static Cann in_one(const std::filesystem::path& library);

  // Null if this CANN lacks it.
  void* function(const char* name);
  // A build whose tiling reads an input's values takes that input as a host array, and has a twin
  // of its first phase that takes tensors.
  std::optional<Entry> entry(const std::string& name, bool prefers_tensors);

  // Throws DeviceError if the package has kernels, but for other chips: CANN would run its own.
  void check_package_has_kernels(std::string_view kernel_folder) const;
  bool has_package() const { return !package_.empty(); }
  std::string version();
  // The file's path and its SHA-256.
  const std::string& describe(const std::filesystem::path& library);
  // Why libraries were passed over.
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  struct Library {
    // The first of these that opens.
    std::vector<std::string> names;
    // Its absence is worth a warning.
    bool is_expected = false;
    std::optional<void*> handle;
  };

  void add_custom_package(const std::filesystem::path& package);
  void add_built_in(const std::string& name);
  void* open(Library& library, int flags);

  std::filesystem::path home_;
  std::filesystem::path package_;
  void* runtime_ = nullptr;
  std::vector<Library> operators_;
  Named<std::string> descriptions_;
  std::vector<std::string> warnings_;
};

}  // namespace opsieve::aclnn
