#include "adapters/python/goldens.h"

#include <fmt/ranges.h>

#include <exception>

#include "adapters/guard/arena.h"
#include "adapters/python/protocol.h"
#include "adapters/worker/process.h"
#include "core/util/error.h"

namespace opsieve::python {
namespace {

using Kind = worker::Process::Event::Kind;

constexpr double kSecondsToAnswer = 300;
// A tensor is aligned to a vector, and a load of one past its end does not reach the guard page.
constexpr int64_t kVectorBytes = 64;

}  // namespace

class Goldens::Runner {
 public:
  Runner(const std::string& interpreter, const std::atomic<bool>* cancelled)
      : process_(server_command(interpreter, {"goldens"}), arena_.file(), cancelled) {}

  std::string ask(std::string_view request, std::span<const Tensor> tensors) {
    if (!process_.has_worker() && process_.start(kSecondsToAnswer).kind != Kind::message) {
      check_not_cancelled();
      throw DeviceError("operator files need Python with torch, which did not start:\n{}",
                        process_.last_words());
    }
    const std::string message = tensors.empty()
                                    ? std::string(request)
                                    : fmt::format("{}{}{}", request, '\0', share(tensors));
    worker::Process::Event event = process_.ask(message, kSecondsToAnswer);
    if (event.kind == Kind::message) return std::move(event.text);
    check_not_cancelled();
    throw GoldenError("the Python process that runs operator files {}\n{}",
                      event.kind == Kind::ended ? event.text : "gave no answer in 5 minutes",
                      process_.last_words());
  }

  void restart() { process_.kill(); }

 private:
  // Each gets a slot. Returns the size of a slot, and how far before its slot's end each starts.
  std::string share(std::span<const Tensor> tensors) {
    const auto sizes = transformed(tensors, [](const Tensor& each) {
      return (each.count() * size_of(each.dtype) / kVectorBytes + 2) * kVectorBytes;
    });
    arena_.reserve(sizes);
    for (int64_t slot = 0; const Tensor& tensor : tensors) {
      Tensor copy{tensor.dtype, tensor.shape, dense_strides(tensor.shape)};
      copy.storage = {std::shared_ptr<void>(), arena_.address({slot, sizes[slot]})};
      copy.copy_from(tensor);
      ++slot;
    }
    return fmt::format("{} {}", arena_.geometry().slot_bytes, fmt::join(sizes, " "));
  }

  void check_not_cancelled() const {
    if (process_.is_cancelled()) throw InputError("interrupted");
  }

  Arena arena_;
  worker::Process process_;
};

struct Goldens::Lease {
  std::shared_ptr<Goldens> owner;
  std::unique_ptr<Runner> runner;
  int exceptions = std::uncaught_exceptions();

  ~Lease() {
    try {
      // It may be in the middle of a golden, waiting for an answer.
      if (std::uncaught_exceptions() > exceptions) runner->restart();
    } catch (const DeviceError&) {
      return;  // its keeper is lost, so another takes its place
    }
    const std::scoped_lock lock(owner->mutex_);
    owner->idle_.push_back(std::move(runner));
  }
};

Goldens::Goldens(std::string interpreter, const std::atomic<bool>* cancelled)
    : interpreter_(std::move(interpreter)), cancelled_(cancelled) {}

Goldens::~Goldens() = default;

std::function<std::string(std::string_view, std::span<const Tensor>)> Goldens::connect() {
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) idle_.push_back(std::make_unique<Runner>(interpreter_, cancelled_));
  const std::shared_ptr<Lease> lease(new Lease{shared_from_this(), std::move(idle_.back())});
  idle_.pop_back();
  return [lease](std::string_view request, std::span<const Tensor> tensors) {
    return lease->runner->ask(request, tensors);
  };
}

}  // namespace opsieve::python
