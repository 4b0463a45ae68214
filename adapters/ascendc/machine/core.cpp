#include "adapters/ascendc/machine/core.h"

#include <cstdarg>
#include <cstdio>

namespace opsieve::ascendc {

Core* running_core = nullptr;
Run* present_run = nullptr;

void Core::reset(int core_index) {
  index = core_index;
  pipes.reset();
  other_cores.clear();
  channel_uses.clear();
  buffers.clear();
  queues.clear();
  settings = {};
  (*this)[Setting::kCore] = index;
  (*this)[Setting::kCores] = run().launch->cores;
  // Saturation is chosen for the whole core, and is off for floats.
  (*this)[Setting::kControl] = uint64_t{1} << 60 | uint64_t{1} << 48;
  (*this)[Setting::kDequantScale] = encode(Type::kHalf, 1);
  (*this)[Setting::kAtomicType] = static_cast<uint64_t>(Type::kFloat);
  mask = {{UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX}, 0};
  comparison.state = Vector::State::kNeverWritten;
  copy_loops = {};
  has_pointers = false;
  // The 950 keeps 8 KiB for the compiler, which a load may stray into.
  memory.reset(is_950() ? UnifiedBuffer::kMostBytes : unified_buffer_bytes(Chip::kA2));
}

void Core::issue(Pipe pipe, const Site& at) {
  // The 950 orders its vector instructions itself.
  if (pipe == Pipe::kVector && (run().launch->auto_sync || is_950())) pipes.order(pipe, pipe);
  pipes.issue(pipe);
  site = at;
  const auto late = run().late_reads.find({index, pipes.now()});
  late_read = late == run().late_reads.end() ? nullptr : &late->second;
  sites_[pipes.now() % kRememberedSites] = at;
}

bool Core::waits_automatically(Pipe pipe) {
  if (pipes.pipe() != Pipe::kScalar || !run().launch->auto_sync) return false;
  pipes.order(pipe, Pipe::kScalar);
  return true;
}

Site Core::site_at(uint32_t time) const {
  if (pipes.now() - time >= kRememberedSites) return Site::here("", 0);
  return sites_[time % kRememberedSites];
}

void fail(Report::Kind kind, const Site& at, const char* format, ...) {
  char text[400];
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  run().report = Report{kind, std::string(at.name) + " " + text, at.file, at.line, core().index};
  core().fiber.leave();
}

void fail(const Cause& cause) {
  run().report = report_of(cause);
  core().fiber.leave();
}

Shadow undefined(const char* text, Report::Kind kind) {
  return run().causes.add({kind, text, core().site, core().site, core().index});
}

uint64_t to_scalar(const Element& element) {
  if (element.shadow == 0) return element.bits;
  const Cause& cause = run().causes.of(element.shadow);
  if (run().causes.is_race(element.shadow)) fail(cause);
  if (!run().undefined_scalar) {
    run().undefined_scalar = cause;
    run().undefined_scalar->other = core().site;
  }
  return run().poisons_scalars ? run().poison * 0x0001000100010001u : 0;
}

uint64_t& setting(Setting which) { return core()[which]; }

uint64_t vector_result(Setting which) {
  core().pipes.order(Pipe::kVector, Pipe::kScalar);
  return core()[which];
}

uint8_t* workspace(bool of_user) { return run().memory.workspace(of_user); }

void trap(const Site& at) { fail(Report::Kind::kTrap, at, "stopped the kernel."); }

void unsupported(const char* what, const Site& at) {
  fail(Report::Kind::kUnsupported, at, "needs %s, which opsieve does not model.", what);
}

}  // namespace opsieve::ascendc
