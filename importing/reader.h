#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <string_view>

#include "core/util/json.h"

namespace opsieve::importing {

struct Python {
  std::string interpreter;
  // The one that holds the opsieve package.
  std::string package_folder;
};

// A process of python/opsieve/importing/server.py, which starts with the first request. Each method
// throws DeviceError if it cannot start or ends too soon.
class Reader {
 public:
  explicit Reader(Python python) : python_(std::move(python)) {}
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader();

  void ask(std::string_view request, const std::filesystem::path& file);
  // The next line of the answer.
  Field next();

 private:
  void start();
  [[noreturn]] void fail() const;

  Python python_;
  pid_t process_ = 0;
  int channel_ = -1;
  std::string received_;
  size_t consumed_ = 0;
};

}  // namespace opsieve::importing
