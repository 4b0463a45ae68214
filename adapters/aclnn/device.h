#pragma once

#include <memory>
#include <string>

#include "adapters/aclnn/launch.h"
#include "core/device.h"

namespace opsieve::aclnn {

struct Settings {
  std::string spec;
  std::string notice;
  int32_t card = 0;
  bool guards_padding = false;
  StorageShape storage_shape = StorageShape::flat;
  // As in DeviceSpec.
  Named<std::string> bindings;
};

// Throws DeviceError: a Failed, if ACL itself would not start. Throws InputError if a
// binding differs from its header.
std::unique_ptr<Device> make_device(Cann cann, const Settings& settings);

}  // namespace opsieve::aclnn
