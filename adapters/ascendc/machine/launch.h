// Runs a kernel on the vector cores of a modelled chip, and reports the first rule that it broke.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace opsieve::ascendc {

enum class Chip { kA2, k950 };

// What a tiling function is told about the chip.
constexpr int vector_cores(Chip chip) { return chip == Chip::kA2 ? 48 : 64; }
constexpr std::size_t unified_buffer_bytes(Chip chip) {
  return (chip == Chip::kA2 ? 192 : 248) * std::size_t{1024};
}
// The start of the workspace belongs to the vendor's library. GetUserWorkspace skips it.
constexpr std::size_t kSystemWorkspaceBytes = std::size_t{16} << 20;

// A piece of global memory that the kernel may use.
struct Region {
  enum class Role { kInput, kOutput, kWorkspace, kTiling };
  std::string name;
  void* address = nullptr;
  std::size_t bytes = 0;
  Role role = Role::kInput;
  // Whether it holds values at the start. If not, the machine gives poison to whoever reads a byte
  // before it is written, so the caller need not fill it. An input that the kernel updates in
  // place is an output that is written.
  bool written = true;
};

struct Launch {
  void (*entry)(void* argument) = nullptr;  // Every core calls it.
  void* argument = nullptr;
  Chip chip = Chip::kA2;
  int cores = 1;
  std::vector<Region> regions;
  std::uint64_t seed = 0;  // Chooses the order of the cores, and the poison.
  bool auto_sync = true;   // Whether the vendor's compiler would insert waits of its own.
};

struct Report {
  enum class Kind {
    kGlobalBounds,  // An access outside a tensor or the workspace.
    kInputWritten,
    kLocalBounds,  // A write past a local buffer, or an access outside the unified buffer.
    kCapacity,     // More buffers or events than the chip has.
    kAlignment,
    kArgument,   // An argument for which the documentation defines no result.
    kUndefined,  // Memory that was never written reaches a result.
    kQueue,
    kDeadlock,
    kPipeRace,
    kCoreRace,
    kTrap,         // The kernel called Trap, or its own assertion failed.
    kUnsupported,  // The model lacks something. This is no fault of the kernel.
  };
  Kind kind = Kind::kTrap;
  std::string message;  // Whole sentences, without the file and line below.
  std::string file;     // As the compiler was given it.
  int line = 0;
  int core = 0;
};

// Such as "global-bounds".
[[gnu::visibility("default")]] const char* name_of(Report::Kind kind);

// The launch stops at its first report. One thread at a time may call this.
[[gnu::visibility("default")]] std::optional<Report> launch(const Launch& launch);

}  // namespace opsieve::ascendc
