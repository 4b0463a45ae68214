#include "adapters/torch/library.h"

#include <dlfcn.h>
#include <link.h>
#include <torch/csrc/api/include/torch/version.h>

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "core/util/error.h"

namespace opsieve::libtorch {
namespace {

// torch_npu::init_npu(c10::DeviceIndex) and torch_npu::finalize_npu().
constexpr const char* kInitNpu = "_ZN9torch_npu8init_npuEa";
constexpr const char* kFinalizeNpu = "_ZN9torch_npu12finalize_npuEv";

template <class Function>
Function* symbol(void* handle, const char* name) {
  return reinterpret_cast<Function*>(dlsym(handle, name));
}

std::string_view advice_on(std::string_view cause, std::string_view file) {
  const auto mentions = [&](std::string_view text) { return cause.find(text) != cause.npos; };
  if (mentions("symbol: Py") || mentions("symbol: _Py") || mentions("libtorch_python")) {
    return "This is the library of torch_npu's wheel, which needs Python. Use --device "
           "python:torch_npu, or build the Python-free one with torch_npu's build_libtorch_npu.py.";
  }
  if (mentions("undefined symbol")) {
    return "It may be built for another PyTorch than " TORCH_VERSION
           ". Rebuild libopsieve_torch.so against that one, or use --device python:torch_npu.";
  }
  if (!mentions("cannot open shared object")) return "";
  if (!cause.starts_with(file)) return "If CANN's libraries are missing, source its set_env.sh.";
  return "Put its folder in LD_LIBRARY_PATH, or name it with library=PATH. With torch_npu's wheel, "
         "use --device python:torch_npu.";
}

}  // namespace

std::optional<Library> Library::load(const DeviceSpec& spec, bool is_npu) {
  const std::string* named = spec.options.find("library");
  if (named == nullptr && !is_npu) return std::nullopt;
  if (named != nullptr && named->empty()) {
    throw InputError("device {:?}: library must name a file", spec.text);
  }
  // Otherwise calls go through a queue, where an error surfaces in a later call and is fatal.
  if (is_npu) setenv("ASCEND_LAUNCH_BLOCKING", "1", 1);
  const std::string file =
      named != nullptr ? std::filesystem::absolute(*named).string() : "libtorch_npu.so";
  // Bound now, or a missing symbol would look like a crash of an operator.
  void* handle = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle != nullptr) return Library(handle);
  const std::string cause = dlerror();
  const std::string_view advice = is_npu ? advice_on(cause, file) : "";
  throw DeviceError("{}: {}{}{}", spec.text, cause, advice.empty() ? "" : "\n", advice);
}

void Library::start_npu(int card) const {
  if (auto* init = symbol<void(int8_t)>(handle_, kInitNpu)) init(static_cast<int8_t>(card));
  // Once for all devices, and before the library's own static objects are destroyed.
  static void (*finalize)() = nullptr;
  if (std::exchange(finalize, symbol<void()>(handle_, kFinalizeNpu)) != nullptr) return;
  std::atexit([] {
    try {
      if (finalize != nullptr) finalize();
    } catch (const std::exception&) {
      return;  // a card that has faulted cannot be stopped, but the exit frees it
    }
  });
}

std::string Library::path() const {
  const link_map* map = nullptr;
  return dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0 ? map->l_name : "";
}

std::string Library::soc() const {
  auto* soc_name = symbol<const char*()>(handle_, "aclrtGetSocName");
  const char* name = soc_name != nullptr ? soc_name() : nullptr;
  return name != nullptr ? name : "";
}

}  // namespace opsieve::libtorch
