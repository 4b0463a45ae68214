#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/call.h"

namespace opsieve {

// A write that a kernel had no right to make.
struct MemoryFault {
  enum class Kind : uint8_t { overrun, input_changed };

  Kind kind;
  std::string tensor;  // an argument's name, or "workspace"
  std::string detail;  // as "4 bytes changed, from 0 bytes past its end"
};

// A rule of the chip that a kernel broke, on a device that checks such rules.
struct Violation {
  std::string rule;   // as "pipe-race"
  std::string place;  // as "op_kernel/add.cpp:57"
};

struct Outcome {
  enum class Status : uint8_t {
    answered,
    refused,      // the device says that the call is invalid
    unsupported,  // it lacks the operator, or its interface cannot express the call
    exhausted,    // it ran out of memory or could not compile the kernel: no finding
    crashed,
    timed_out,
  };

  Status status = Status::answered;
  // Why, unless it answered. The first line stands alone; a crash adds the end of stderr.
  std::string message;
  // By the names in Call::outputs, in any layout. They stay valid after later calls.
  Named<Tensor> outputs;
  std::vector<MemoryFault> memory_faults;
  // With a crash or a timeout that the device itself reported: its process must not be used again.
  bool device_faulted = false;
  // With `unsupported`: the interface has no way to make this call, so no kernel is left untested.
  bool is_inexpressible = false;
  // With `crashed`: why the device stopped the kernel, if its rule is not empty.
  Violation violation;

  static Outcome answer(Named<Tensor> outputs) { return {.outputs = std::move(outputs)}; }
  static Outcome refusal(std::string why) { return {Status::refused, std::move(why)}; }
  static Outcome lack(std::string why) { return {Status::unsupported, std::move(why)}; }
  static Outcome inexpressible(std::string why) {
    return {.status = Status::unsupported, .message = std::move(why), .is_inexpressible = true};
  }
};

// An in-place output is the argument after the call. If the device returned something else for it,
// that is one more output, of this name.
inline std::string returned_name(const std::string& output) { return "returned " + output; }

// What a device decides about a call before it runs anything. Only differences between two plans
// mean something: they show that the kernel takes another course.
struct Plan {
  // Which kernel it would run.
  uint64_t key = 0;
  // A hash of the branches that led to the plan.
  uint64_t path = 0;
  // Such as cores, loop counts, tails and the size of the workspace. In one order for one key.
  std::vector<int64_t> numbers;
};

// A line of a kernel's source, or one of its tiling keys.
struct CoveragePoint {
  // Empty for a tiling key.
  std::string file;
  uint64_t number = 0;
  bool is_reached = false;
};

struct DeviceInfo {
  // As given to --device.
  std::string spec;
  // The target that the device's chip is held to. Empty if it reports none.
  std::string target;
  // What a report should record: versions, libraries, the SoC.
  Named<std::string> facts;
  // The names of the checks that this device cannot support.
  std::vector<std::string> unsupported_checks;
  // Said first in a report, as when `auto` finds no card.
  std::string notice;
  // It writes its outputs into OutputSpec::buffer.
  bool takes_output_buffers = false;
  // Its kernels touch the call's tensors themselves, so guard pages mean something to it.
  bool uses_host_memory = false;
  // Device::plan gives plans.
  bool can_plan = false;

  // What a kernel declares of itself, as --where, --skip and --profile would.
  std::vector<std::string> where;
  std::vector<std::string> skipped_checks;
  std::string profile;
  // The features, such as "H" or "dtype", of which each new value makes it compile again.
  std::vector<std::string> recompiled_for;
};

// It may read the call's tensors, unless they have a refill.
using IdleTask = std::function<void()>;

// Anything that runs a Call. One thread uses a device at a time.
class Device {
 public:
  virtual ~Device() = default;

  virtual const DeviceInfo& info() const = 0;
  // Throws DeviceError if the device cannot go on.
  virtual Outcome run(const Call& call) = 0;
  // The same. If it has to wait for another process, it does `idle_task` once in that time.
  virtual Outcome run_during(const Call& call, const IdleTask& /*idle_task*/) { return run(call); }
  // For a call whose tensors have no memory. It costs the same at any size. Empty if the device
  // would not run the call, or cannot tell without its values.
  virtual std::optional<Plan> plan(const Call& /*outline*/) { return std::nullopt; }
  // The points that have been compiled or reached since the last time.
  virtual std::vector<CoveragePoint> take_coverage() { return {}; }
  // Makes it forget its earlier calls, as a new process would. False if it cannot.
  virtual bool restart() { return false; }
  // The part of all its calls so far that went on compiling kernels.
  virtual double seconds_compiling() const { return 0; }
};

}  // namespace opsieve
