// The state of one run of a kernel, and of the core that is running.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <vector>

#include "adapters/ascendc/machine/causes.h"
#include "adapters/ascendc/machine/fiber.h"
#include "adapters/ascendc/machine/global_memory.h"
#include "adapters/ascendc/machine/launch.h"
#include "adapters/ascendc/machine/pipes.h"
#include "adapters/ascendc/machine/unified_buffer.h"

namespace opsieve::ascendc {

// What one InitBuffer gave, or one of the buffers that it gave a queue.
struct Buffer {
  enum class State { kIdle, kAllocated, kQueued };
  Local tensor;
  State state = State::kAllocated;
  bool has_queue = false;
  Clocks filled{};
  Clocks freed{};
};

struct Queue {
  int first_buffer;
  int buffers;
  int next = 0;
  // The tensors that are in it, oldest first. A tensor of another queue may be among them.
  std::array<int32_t, 64> waiting{};
  int queued = 0;
};

// The mask register of the vector unit. In counter mode, only `count` matters.
struct MaskRegister {
  std::array<uint64_t, 4> bits;
  uint64_t count;
};

// Bytes that an instruction reads, and that a later one may change before it has done so.
struct LateRead {
  int begin;
  int end;
  Cause cause;
};

struct Core {
  void reset(int core_index);
  // Starts an instruction.
  void issue(Pipe pipe, const Site& at);
  // Whether the present instruction is sure to come after an earlier one of this core.
  bool follows(Pipe pipe, uint32_t time) {
    return pipes.has_finished(pipe, time) || waits_automatically(pipe);
  }
  Site site_at(uint32_t time) const;
  uint64_t& operator[](Setting which) { return settings[static_cast<int>(which)]; }

  int index = 0;
  Site site = Site::here();
  Pipes pipes;
  // What barriers have told this core about each of the others. Empty before the first.
  std::vector<Clocks> other_cores;
  // How often it has signalled each channel, and waited for it.
  std::map<int, std::array<size_t, 2>> channel_uses;
  std::vector<Buffer> buffers;
  std::vector<Queue> queues;
  std::array<uint64_t, static_cast<int>(Setting::kCount)> settings{};
  MaskRegister mask{};
  Vector comparison;
  std::array<std::array<Loop, 2>, 2> copy_loops{};  // Inward and outward; inner and outer.
  bool has_pointers = false;
  const LateRead* late_read = nullptr;  // Of the present instruction.
  Fiber fiber;
  UnifiedBuffer memory;

 private:
  bool waits_automatically(Pipe pipe);

  static constexpr uint32_t kRememberedSites = 1024;
  std::vector<Site> sites_ = std::vector<Site>(kRememberedSites, Site::here());
};

struct Run {
  const Launch* launch = nullptr;
  uint16_t poison = 0;
  Causes causes;
  GlobalMemory memory;
  std::optional<Report> report;
  // The scalar unit's arithmetic is plain C++, so no shadow can follow a value through it. It is
  // given zero for an undefined value in one run, and poison in another.
  bool poisons_scalars = false;
  std::optional<Cause> undefined_scalar;
  // By core and time. A read has had its effects when it turns out to be late, so a second run
  // gives it undefined values, and follows those to the results.
  std::map<std::pair<int, uint32_t>, LateRead> late_reads;
};

extern Core* running_core;
extern Run* present_run;
inline Core& core() { return *running_core; }
inline Run& run() { return *present_run; }
inline bool is_950() { return run().launch->chip == Chip::k950; }

// These end the run without unwinding, so no frame of the caller may own memory. The text continues
// a sentence that begins with the call's name.
[[noreturn, gnu::format(printf, 3, 4)]] void fail(Report::Kind kind, const Site& at,
                                                  const char* format, ...);
[[noreturn]] void fail(const Cause& cause);

// A shadow that blames the present instruction.
Shadow undefined(const char* text, Report::Kind kind = Report::Kind::kUndefined);
// What the scalar unit gets for an element.
uint64_t to_scalar(const Element& element);

}  // namespace opsieve::ascendc
