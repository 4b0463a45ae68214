#pragma once

#include <unistd.h>

#include <cerrno>
#include <string_view>
#include <system_error>
#include <utility>

#include "core/util/error.h"

namespace opsieve {

// Passes on a system call's result. Throws DeviceError if it is negative.
template <class Result>
Result checked(Result result, std::string_view action) {
  if (result < 0)
    throw DeviceError("cannot {}: {}", action, std::generic_category().message(errno));
  return result;
}

// Owns an open file.
class FileDescriptor {
 public:
  explicit FileDescriptor(int fd = -1) : fd_(fd) {}
  FileDescriptor(FileDescriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  FileDescriptor& operator=(FileDescriptor other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~FileDescriptor() {
    if (fd_ >= 0) ::close(fd_);
  }

  int get() const { return fd_; }

 private:
  int fd_;
};

}  // namespace opsieve
