#include "adapters/aclnn/cann.h"

#include <dlfcn.h>
#include <fmt/ranges.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <memory>
#include <span>

#include "adapters/aclnn/abi.h"
#include "core/util/error.h"
#include "core/util/lists.h"
#include "core/util/sha256.h"
#include "operators/aclnn_header.h"

namespace opsieve::aclnn {
namespace {

namespace fs = std::filesystem;

constexpr std::array<const char*, 2> kRuntimeNames = {"libacl_rt.so", "libascendcl.so"};
constexpr const char* kCustomPath = "ASCEND_CUSTOM_OPP_PATH";

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// A folder that may not be read counts as absent.
bool is_there(const fs::path& path) { return access(path.c_str(), F_OK) == 0; }

std::vector<std::string> names_in(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code absent;
  for (const auto& file : fs::directory_iterator(folder, absent)) {
    names.push_back(file.path().filename());
  }
  return names;
}

// What follows `key` on the first line that starts with it.
std::string setting_in(const fs::path& file, std::string_view key) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(key)) return line.substr(key.size());
  }
  return "";
}

fs::path library_of(const fs::path& package) { return package / "op_api/lib/libcust_opapi.so"; }

// dlsym also searches what a library depends on, so this may not be the one that was asked.
fs::path file_of(void* symbol) {
  Dl_info where{};
  std::error_code gone;
  return dladdr(symbol, &where) != 0 ? fs::canonical(where.dli_fname, gone) : fs::path();
}

// `file` holds a function that was found through the library `opened`.
fs::path headers_for(const fs::path& opened, const fs::path& file, const fs::path& home) {
  const fs::path package = opened.parent_path().parent_path().parent_path();
  std::error_code absent;
  if (fs::equivalent(library_of(package), file, absent))
    return operators::headers_of_package(package);
  return home.empty() ? home : operators::headers_of_cann();
}

}  // namespace

bool Cann::is_present() {
  return !operators::cann_home().empty() || std::ranges::any_of(names_in("/dev"), [](auto& name) {
    return name.starts_with("davinci");
  }) || std::ranges::any_of(kRuntimeNames, [](auto* name) {
    return dlopen(name, RTLD_LAZY) != nullptr;
  });
}

Cann Cann::installed() {
  Cann cann;
  cann.home_ = operators::cann_home();
  Library runtime{.is_expected = true};
  for (const char* name : kRuntimeNames) {
    runtime.names.emplace_back(name);
    if (is_there(cann.home_ / "lib64" / name)) runtime.names.push_back(cann.home_ / "lib64" / name);
  }
  // Operator libraries count on the program to have linked it.
  cann.runtime_ = cann.open(runtime, RTLD_GLOBAL);
  if (cann.runtime_ == nullptr) {
    throw DeviceError("{}; source CANN's set_env.sh first\n{}",
                      cann.home_.empty() ? "CANN was not found"
                                         : "the CANN in " + cann.home_.string() + " does not load",
                      cann.warnings_.back());
  }

  for (const std::string& package : split(variable(kCustomPath), ':')) {
    if (!package.empty()) cann.add_custom_package(package);
  }
  if (const fs::path packages = variable("ASCEND_OPP_PATH"); !packages.empty()) {
    const std::string vendors = setting_in(packages / "vendors/config.ini", "load_priority=");
    for (const std::string& vendor : split(vendors, ','))
      cann.add_custom_package(packages / "vendors" / vendor);
  }
  for (const std::string& name : names_in(cann.home_.empty() ? "" : cann.home_ / "lib64")) {
    if (name.starts_with("libopapi_") && name.ends_with(".so")) cann.add_built_in(name);
  }
  for (const char* name : {"opapi", "aclnn_ops_infer", "aclnn_ops_train", "aclnn_math",
                           "aclnn_sparse", "aclnn_fft", "aclnn_rand", "nnopbase"}) {
    cann.add_built_in(fmt::format("lib{}.so", name));
  }
  return cann;
}

Cann Cann::with_package(const fs::path& package) {
  const fs::path folder = fs::absolute(package);
  if (!is_there(library_of(folder))) {
    throw DeviceError("{} does not exist; a package is a folder such as vendors/NAME",
                      library_of(package).string());
  }
  if (folder.string().find(':') != std::string::npos) {
    throw DeviceError("{}: {} cannot hold a path with a colon", folder.string(), kCustomPath);
  }
  // CANN finds the package's tiling and kernels by this, as it loads.
  const std::string others = variable(kCustomPath);
  setenv(kCustomPath, (folder.string() + (others.empty() ? "" : ":") + others).c_str(), 1);
  Cann cann = installed();
  cann.package_ = folder;
  // It was asked for by name, so who owns it does not matter.
  cann.warnings_.clear();
  cann.operators_.insert(cann.operators_.begin(), {{library_of(folder)}, true});
  if (cann.open(cann.operators_.front(), RTLD_LOCAL) == nullptr)
    throw DeviceError("{}", cann.warnings_.back());
  return cann;
}

Cann Cann::in_one(const fs::path& library) {
  Cann cann;
  cann.runtime_ = cann.open(cann.operators_.emplace_back(Library{{library}, true}), RTLD_LOCAL);
  if (cann.runtime_ == nullptr) throw DeviceError("{}", cann.warnings_.back());
  return cann;
}

void Cann::add_custom_package(const fs::path& package) {
  const fs::path library = library_of(package);
  struct stat status{};
  if (stat(library.c_str(), &status) != 0) return;
  if (status.st_uid == 0 || status.st_uid == getuid()) {
    operators_.push_back({{library}, true});
  } else {
    warnings_.push_back(library.string() + ": belongs to another user");
  }
}

void Cann::add_built_in(const std::string& name) {
  Library& library = operators_.emplace_back(Library{{name}});
  library.is_expected = !home_.empty() && is_there(home_ / "lib64" / name);
  if (library.is_expected) library.names.push_back(home_ / "lib64" / name);
}

void* Cann::open(Library& library, int flags) {
  if (library.handle) return *library.handle;
  std::vector<std::string> causes;
  for (const std::string& name : library.names) {
    library.handle = dlopen(name.c_str(), RTLD_LAZY | flags);
    if (*library.handle != nullptr) return *library.handle;
    add_once(causes, dlerror());
  }
  if (library.is_expected) warnings_.push_back(join(causes, "; "));
  return nullptr;
}

void* Cann::function(const char* name) {
  void* found = dlsym(runtime_, name);
  // Of the runtime's functions, only the descriptors' live with the operators.
  const std::string_view text = name;
  if (!text.starts_with("aclCreate") && !text.starts_with("aclDestroy")) return found;
  for (auto library = operators_.begin(); found == nullptr && library != operators_.end();
       ++library) {
    if (void* handle = open(*library, RTLD_LOCAL)) found = dlsym(handle, name);
  }
  return found;
}

std::optional<Entry> Cann::entry(const std::string& name, bool prefers_tensors) {
  for (Library& library : std::span(operators_).first(has_package() ? 1 : operators_.size())) {
    void* handle = open(library, RTLD_LOCAL);
    if (handle == nullptr) continue;
    void* first =
        prefers_tensors ? dlsym(handle, (name + "TensorGetWorkspaceSize").c_str()) : nullptr;
    if (first == nullptr) first = dlsym(handle, (name + "GetWorkspaceSize").c_str());
    void* second = dlsym(handle, name.c_str());
    if (first == nullptr || second == nullptr || file_of(first) != file_of(second)) continue;
    if (has_package() && !fs::equivalent(file_of(first), library_of(package_))) continue;
    return Entry{name, first, second, file_of(first),
                 headers_for(library.names.front(), file_of(first), home_)};
  }
  return std::nullopt;
}

void Cann::check_package_has_kernels(std::string_view kernel_folder) const {
  if (!has_package() || kernel_folder.empty()) return;
  std::vector<std::string> built_for = names_in(package_ / "op_impl/ai_core/tbe/kernel");
  std::erase(built_for, "config");
  if (built_for.empty() || contains(built_for, kernel_folder)) return;
  throw DeviceError("{} has kernels for {}, and none for this card's {}", package_.string(),
                    join(built_for, ", "), kernel_folder);
}

std::string Cann::version() {
  std::array<char, acl::kVersionBytes> text{};
  std::string package = "runtime";
  auto* ask =
      reinterpret_cast<decltype(&acl::aclsysGetVersionStr)>(function("aclsysGetVersionStr"));
  if (ask != nullptr && ask(package.data(), text.data()) == acl::kSuccess) return text.data();
  // Before 8.5 only the installer's record has it.
  utsname host{};
  uname(&host);
  const std::string recorded = setting_in(
      home_ / fmt::format("{}-linux", host.machine) / "ascend_toolkit_install.info", "version=");
  return recorded.empty() ? "unknown" : recorded;
}

const std::string& Cann::describe(const fs::path& library) {
  if (const std::string* known = descriptions_.find(library.string())) return *known;
  return descriptions_.set(library.string(), library.string() + " sha256:" + sha256_of(library));
}

}  // namespace opsieve::aclnn
