#include "adapters/module.h"

#include "adapters/aten/device.h"
#include "adapters/torch/device.h"

extern "C" [[gnu::visibility("default")]] opsieve::OpenFromModule opsieve_open_device;

opsieve::Device* opsieve_open_device(const opsieve::DeviceSpec& spec) {
  using namespace opsieve;
  spec.allow_only({"library"});
  return (spec.kind == "aten" ? aten::open(spec) : libtorch::open_dispatcher(spec)).release();
}
