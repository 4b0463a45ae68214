#include "adapters/module.h"

#include "adapters/torch/backend.h"

extern "C" [[gnu::visibility("default")]] opsieve::OpenFromModule opsieve_open_device;

opsieve::Device* opsieve_open_device(const opsieve::DeviceSpec& spec) {
  using namespace opsieve;
  spec.allow_only({"library"});
  return (spec.kind == "aten" ? libtorch::open_aten(spec) : libtorch::open_dispatcher(spec))
      .release();
}
