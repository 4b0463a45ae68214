#include "adapters/module.h"

#include <dlfcn.h>

#include "adapters/install.h"
#include "core/util/error.h"

namespace opsieve {

std::unique_ptr<Device> open_from_module(std::string_view file_name, const DeviceSpec& spec) {
  const std::filesystem::path file = module_folder() / file_name;
  if (std::error_code ignored; file_name == kTorchModule && !exists(file, ignored)) {
    throw DeviceError(
        "{}: this copy of opsieve was built without libtorch, which the aten and torch devices "
        "need. python:torch_npu and python:FILE use your own PyTorch instead; "
        "docs/guide/install.md "
        "says how to build with libtorch",
        spec.text);
  }
  // Never closed: libtorch does not survive being unloaded.
  void* module = dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* entry = module != nullptr ? dlsym(module, kModuleEntry) : nullptr;
  if (entry == nullptr) throw DeviceError("{}: {}", spec.text, dlerror());
  return std::unique_ptr<Device>(reinterpret_cast<OpenFromModule*>(entry)(spec));
}

}  // namespace opsieve
