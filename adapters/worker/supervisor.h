#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "adapters/guard/staging.h"
#include "adapters/open.h"

namespace opsieve::worker {

// What one kind of worker is started with, and what its messages mean. A new worker sends a
// greeting, and then a reply to each request.
class Protocol {
 public:
  virtual ~Protocol() = default;

  // For opsieve-worker.
  virtual std::vector<std::string> arguments() const = 0;
  // Throws the InputError or DeviceError that kept the device from opening.
  virtual DeviceInfo read_greeting(std::string_view message) = 0;
  // An Outcome if the worker need not be asked.
  virtual std::variant<std::string, Outcome> request(const Staging& staging) = 0;
  // Of the last request. Its outputs may lie in the arena. Throws InputError if it is garbled.
  virtual Outcome read_reply(std::string_view message, const Staging& staging) = 0;
  // These two are only for a device that can plan.
  virtual std::string request_plan(const Call& /*outline*/) { return ""; }
  virtual std::optional<Plan> read_plan(std::string_view /*message*/) { return std::nullopt; }
  // What the replies have brought since the last time.
  virtual std::vector<CoveragePoint> take_coverage() { return {}; }
  // Whether a line of a dead worker's stderr says nothing of the device.
  virtual bool is_noise(std::string_view /*line*/) const { return false; }
};

// A device in a worker process, which is replaced when it crashes, hangs or faults. Throws what
// opening the device throws.
std::unique_ptr<Device> supervise(std::string spec, std::unique_ptr<Protocol> protocol,
                                  const DeviceOptions& options);

}  // namespace opsieve::worker
