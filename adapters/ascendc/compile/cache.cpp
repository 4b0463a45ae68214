#include "adapters/ascendc/compile/cache.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <chrono>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "core/util/descriptor.h"
#include "core/util/error.h"
#include "core/util/files.h"
#include "core/util/sha256.h"

namespace opsieve::ascendc {
namespace {

// Raise it when the same key would give other products, as when the assembly is edited another way.
constexpr int kFormat = 1;
constexpr auto kUnusedEntriesLast = std::chrono::days(30);

fs::path cache_folder() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return fs::path(value != nullptr ? value : "");
  };
  if (const fs::path own = variable("OPSIEVE_CACHE"); !own.empty())
    return absolute(own) / "ascendc";
  if (const fs::path xdg = variable("XDG_CACHE_HOME"); xdg.is_absolute())
    return xdg / "opsieve/ascendc";
  if (const fs::path home = variable("HOME"); !home.empty()) return home / ".cache/opsieve/ascendc";
  throw DeviceError("HOME is not set, so set OPSIEVE_CACHE to a folder for compiled kernels");
}

int64_t nanoseconds_of(const timespec& time) { return time.tv_sec * 1'000'000'000 + time.tv_nsec; }

// Unlike the time of modification, no tool can set this one back. -1 if the file is gone.
int64_t time_of_change(const fs::path& file) {
  struct stat status{};
  return stat(file.c_str(), &status) == 0 ? nanoseconds_of(status.st_ctim) : -1;
}

// Each line of a stamp has a time of change and a file.
bool is_fresh(const fs::path& stamp) {
  std::ifstream in(stamp);
  std::string file;
  for (int64_t time = 0; in >> time && std::getline(in.ignore(), file);) {
    if (time_of_change(file) != time) return false;
  }
  return in.eof();
}

// A lock is touched whenever its entry is used.
void remove_unused_entries(const fs::path& cache) {
  std::error_code ignored;
  for (const fs::directory_entry& each : fs::directory_iterator(cache, ignored)) {
    const fs::path& lock = each.path();
    if (lock.extension() != ".lock") continue;
    const auto used = last_write_time(lock, ignored);
    if (ignored || fs::file_time_type::clock::now() - used < kUnusedEntriesLast) continue;
    remove_all(fs::path(lock).replace_extension(), ignored);
    remove(lock, ignored);
  }
}

void make_entry(const fs::path& folder, const MakeEntry& make) {
  remove_unused_entries(folder.parent_path());
  remove(folder / "stamp");
  remove_all(folder);
  create_directory(folder);
  timespec start{};
  clock_gettime(CLOCK_REALTIME, &start);
  std::string stamp;
  for (const fs::path& file : make(folder)) {
    const int64_t time = time_of_change(file);
    // The compiler may have read a file before it was saved.
    const bool is_in_doubt = time > nanoseconds_of(start) && !lies_in(file, folder.parent_path());
    stamp += fmt::format("{} {}\n", is_in_doubt ? 0 : time, file.string());
  }
  write_file_unsynced(folder / "stamp", stamp);
}

}  // namespace

fs::path cached(std::string_view label, std::string_view key, const MakeEntry& make) {
  std::istringstream text(fmt::format("{}\n{}", kFormat, key));
  const fs::path cache = cache_folder();
  fs::path folder = cache / fmt::format("{}-{:.20}", label, sha256(text));
  try {
    create_directories(cache);
    const fs::path lock_file = folder.string() + ".lock";
    const FileDescriptor lock(open(lock_file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
    while (flock(lock.get(), LOCK_EX) != 0) {
      if (errno != EINTR)
        throw fs::filesystem_error("cannot lock", lock_file, {errno, std::generic_category()});
    }
    futimens(lock.get(), nullptr);
    if (!is_fresh(folder / "stamp")) make_entry(folder, make);
  } catch (const fs::filesystem_error& error) {
    throw DeviceError("{}: {}. Set OPSIEVE_CACHE to a folder for compiled kernels",
                      error.path1().string(), error.code().message());
  }
  return folder;
}

}  // namespace opsieve::ascendc
