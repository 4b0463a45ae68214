#pragma once

#include <span>

#include "adapters/ascendc/compile/compiler.h"
#include "adapters/ascendc/include/host/abi.h"

namespace opsieve::ascendc {

// A project's op_host, compiled and loaded.
struct HostLibrary {
  const abi::Library* functions = nullptr;
  const abi::Description* description = nullptr;
  // Of its basic blocks.
  std::span<uint8_t> counters;
  std::vector<fs::path> source_files;

  // Throws InputError or DeviceError.
  static HostLibrary of(const Project& project, const Compiler& compiler);
};

// As AddConfig names the chip.
const char* soc_of(Chip chip);

}  // namespace opsieve::ascendc
