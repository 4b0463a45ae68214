#pragma once

#include <memory>
#include <string>

#include "adapters/open.h"
#include "adapters/worker/protocol.h"

namespace opsieve::worker {

// A device in a worker process, which is replaced when it crashes, hangs or faults. Throws what
// opening the device throws.
std::unique_ptr<Device> supervise(std::string spec, std::unique_ptr<Protocol> protocol,
                                  const DeviceOptions& options);

}  // namespace opsieve::worker
