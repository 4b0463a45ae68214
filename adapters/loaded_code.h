#pragma once

#include <cstdint>
#include <string>
#include <vector>

// Which files of code a run's workers load, so that --resume can tell when one has changed. Each
// worker appends their paths to one log as it loads them, so a crash loses none.
// python/opsieve/worker/loaded_code.py does the same for Python workers.
namespace opsieve {

// In opsieve's own process. Make it before any worker is started.
class LoadedCodeLog {
 public:
  LoadedCodeLog();
  LoadedCodeLog(const LoadedCodeLog&) = delete;
  LoadedCodeLog& operator=(const LoadedCodeLog&) = delete;
  ~LoadedCodeLog();

  // Those that were logged since the last call. A new worker logs the same files again.
  std::vector<std::string> take_new_files();

 private:
  int file_;
  std::string unfinished_path_;
};

// In a native worker, for code that is no shared library.
void log_loaded_code(const std::string& path);

// In a native worker. Make it before the device is opened.
class LoadedLibraries {
 public:
  LoadedLibraries();

  // Logs the shared libraries that have been loaded since the last call. It is cheap if none has.
  void log_new_ones();

 private:
  std::vector<std::string> seen_;
  uint64_t loads_;
};

}  // namespace opsieve
