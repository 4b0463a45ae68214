#include <fcntl.h>

#include <cstdio>
#include <string_view>

#include "adapters/guard/heap.h"
#include "adapters/module.h"
#include "adapters/worker/channel.h"
#include "adapters/worker/keeper.h"
#include "adapters/worker/native.h"

int main(int argc, char** argv) {
  using namespace opsieve;
  const std::string_view mode = argc > 2 && fcntl(worker::kControlFd, F_GETFD) >= 0 ? argv[1] : "";
  try {
    if (mode == "native" && argc == 4) {
      keep_heap_warm();
      worker::keep_native_workers([&] {
        return worker::serve([&] { return open_from_module(argv[2], DeviceSpec::parse(argv[3])); });
      });
    } else if (mode == "fork-server") {
      worker::keep_forked_workers(argv + 2);
    } else {
      std::fputs("opsieve-worker runs a device for opsieve, which starts it.\n", stderr);
      return 2;
    }
  } catch (const DeviceError& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 3;
  }
  return 0;
}
