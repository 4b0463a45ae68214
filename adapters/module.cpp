#include "adapters/module.h"

#include <dlfcn.h>

#include "adapters/install.h"
#include "core/error.h"

namespace opsieve {

std::unique_ptr<Device> open_from_module(std::string_view file_name, const DeviceSpec& spec) {
  // Never closed: libtorch does not survive being unloaded.
  void* module = dlopen((module_folder() / file_name).c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* entry = module != nullptr ? dlsym(module, kModuleEntry) : nullptr;
  if (entry == nullptr) throw DeviceError("{}: {}", spec.text, dlerror());
  return std::unique_ptr<Device>(reinterpret_cast<OpenFromModule*>(entry)(spec));
}

}  // namespace opsieve
