#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/tensor.h"

namespace opsieve::python {

// The Python processes that read operator files and run their goldens. They are apart from any
// device's worker, so that a kernel cannot harm its own reference. One starts when none is free.
class Goldens : public std::enable_shared_from_this<Goldens> {
 public:
  Goldens(std::string interpreter, const std::atomic<bool>* cancelled);
  Goldens(const Goldens&) = delete;
  Goldens& operator=(const Goldens&) = delete;
  ~Goldens();

  // Sends a message, with any tensors in shared memory, and returns the reply. The function has its
  // process to itself while it lives.
  // Both throw DeviceError if Python cannot start, and GoldenError if it dies or hangs.
  std::function<std::string(std::string_view, std::span<const Tensor>)> connect();

 private:
  class Runner;
  struct Lease;

  std::string interpreter_;
  const std::atomic<bool>* cancelled_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Runner>> idle_;
};

}  // namespace opsieve::python
