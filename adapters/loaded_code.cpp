#include "adapters/loaded_code.h"

#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <fstream>
#include <utility>

#include "core/util/error.h"
#include "core/util/lists.h"

namespace opsieve {
namespace {

// It names the log. Each path in the log ends with a zero byte.
constexpr const char* kLogVariable = "OPSIEVE_LOADED_CODE";

uint64_t count_loads() {
  uint64_t loads = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t, void* result) {
        *static_cast<uint64_t*>(result) = library->dlpi_adds;
        return 1;
      },
      &loads);
  return loads;
}

std::vector<std::string> list_libraries() {
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t, void* result) {
        static_cast<std::vector<std::string>*>(result)->emplace_back(library->dlpi_name);
        return 0;
      },
      &paths);
  return paths;
}

}  // namespace

LoadedCodeLog::LoadedCodeLog() : file_(memfd_create("opsieve-loaded-code", MFD_CLOEXEC)) {
  if (file_ < 0) throw DeviceError("cannot make a file in memory");
  setenv(kLogVariable, fmt::format("/proc/{}/fd/{}", getpid(), file_).c_str(), 1);
}

LoadedCodeLog::~LoadedCodeLog() {
  unsetenv(kLogVariable);
  close(file_);
}

std::vector<std::string> LoadedCodeLog::take_new_files() {
  std::string text = std::move(unfinished_path_);
  std::array<char, 4096> piece{};
  for (ssize_t got = 0; (got = read(file_, piece.data(), piece.size())) > 0;)
    text.append(piece.data(), got);
  std::vector<std::string> paths = split(text, '\0');
  unfinished_path_ = std::move(paths.back());
  paths.pop_back();
  return paths;
}

void log_loaded_code(const std::string& path) {
  if (const char* log = std::getenv(kLogVariable)) std::ofstream(log, std::ios::app) << path + '\0';
}

LoadedLibraries::LoadedLibraries() : seen_(list_libraries()), loads_(count_loads()) {}

void LoadedLibraries::log_new_ones() {
  const uint64_t loads = count_loads();
  if (std::exchange(loads_, loads) == loads) return;
  for (const std::string& path : list_libraries()) {
    if (contains(seen_, path)) continue;
    seen_.push_back(path);
    log_loaded_code(path);
  }
}

}  // namespace opsieve
