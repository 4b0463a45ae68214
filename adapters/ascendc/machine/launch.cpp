// Takes the cores in turn. A core runs until it ends or must wait for others, so a kernel without
// barriers needs only one stack and one unified buffer.
#include "adapters/ascendc/machine/launch.h"

#include <algorithm>
#include <memory>
#include <numeric>
#include <random>
#include <utility>

#include "adapters/ascendc/machine/core.h"

namespace opsieve::ascendc {
namespace {

constexpr int kMostCores = 65535;
// In every floating type, these are NaN, a large number and a large negative one.
constexpr uint16_t kPoisons[] = {0x7fa5, 0x7a5b, 0xfa6b};

// One signal from each sender of a channel.
struct Round {
  std::vector<int> senders;
  std::vector<Clocks> clocks;
};

struct Waiter {
  Core* core;
  Site site;
  int channel;
  size_t round;
  size_t senders;
};

struct Scheduler {
  // Cores are kept between launches, since each has a megabyte of state.
  std::vector<std::unique_ptr<Core>> pool;
  size_t used = 0;
  std::vector<int> order;
  size_t started = 0;
  std::map<int, std::vector<Round>> channels;
  std::vector<Waiter> waiters;
  Run run;

  Round& round(int channel, size_t index) {
    std::vector<Round>& rounds = channels[channel];
    if (rounds.size() <= index) rounds.resize(index + 1);
    return rounds[index];
  }
};

Scheduler& scheduler() {
  // Never destroyed: the process may exit from a fiber.
  static auto* const kInstance = new Scheduler;
  return *kInstance;
}

void run_cores() {
  Scheduler& s = scheduler();
  while (s.started < s.order.size()) {
    core().reset(s.order[s.started++]);
    s.run.launch->entry(s.run.launch->argument);
  }
  core().fiber.leave();
}

Report deadlock(Scheduler& s) {
  const Waiter& waiter = *std::ranges::min_element(
      s.waiters, {}, [](const Waiter& candidate) { return candidate.core->index; });
  const Launch& launch = *s.run.launch;
  const size_t arrived = s.round(waiter.channel, waiter.round).senders.size();
  std::string text = std::string(waiter.site.name) + " can never return: it waits for " +
                     std::to_string(waiter.senders) + " cores, and only " +
                     std::to_string(arrived) + " arrive. ";
  if (s.started < s.order.size()) {
    text += "The chip runs only " + std::to_string(vector_cores(launch.chip)) + " at a time.";
  } else {
    text += "The others have ended, or wait somewhere else.";
  }
  return {Report::Kind::kDeadlock, text, waiter.site.file, waiter.site.line, waiter.core->index};
}

std::optional<Report> run_once(Scheduler& s) {
  Run& run = s.run;
  run.causes.clear();
  run.report.reset();
  run.undefined_scalar.reset();
  run.memory.open(run.launch->regions, run.poison);
  s.used = s.started = 0;
  s.channels.clear();
  s.waiters.clear();
  const size_t physical = vector_cores(run.launch->chip);
  while (!run.report) {
    const auto ready = std::ranges::find_if(s.waiters, [&](const Waiter& waiter) {
      return s.round(waiter.channel, waiter.round).senders.size() >= waiter.senders;
    });
    if (ready != s.waiters.end()) {
      running_core = ready->core;
      s.waiters.erase(ready);
      core().fiber.resume();
    } else if (s.started < s.order.size() && s.used < physical) {
      if (s.used == s.pool.size()) s.pool.push_back(std::unique_ptr<Core>(new Core));
      running_core = s.pool[s.used++].get();
      core().fiber.start(run_cores);
    } else if (s.waiters.empty()) {
      return run.memory.check_outputs();
    } else {
      run.report = deadlock(s);
    }
  }
  // The other fibers leave too, so that a sanitizer forgets their frames.
  for (const Waiter& waiter : std::exchange(s.waiters, {})) {
    running_core = waiter.core;
    core().fiber.resume();
  }
  return run.report;
}

// Whether an undefined value that the scalar unit read changes anything.
std::optional<Report> try_poisoned_scalars(Scheduler& s) {
  const Cause cause = *s.run.undefined_scalar;
  const std::vector<uint8_t> outputs = s.run.memory.outputs();
  s.run.memory.restore();
  s.run.poisons_scalars = true;
  if (!run_once(s) && s.run.memory.outputs() == outputs) return std::nullopt;
  return report_of(
      cause, "The value is read by " + describe(cause.other) + ", and the results depend on it.");
}

}  // namespace

void signal_cores(int channel, Pipe pipe) {
  Round& round = scheduler().round(channel, core().channel_uses[channel][0]++);
  round.senders.push_back(core().index);
  round.clocks.resize(run().launch->cores);
  join(round.clocks[core().index], core().pipes.release(pipe));
  for (size_t i = 0; i < core().other_cores.size(); ++i) {
    join(round.clocks[i], core().other_cores[i]);
  }
}

void wait_for_cores(int channel, int senders, const Site& at) {
  Scheduler& s = scheduler();
  const size_t index = core().channel_uses[channel][1]++;
  // Even the last core to arrive waits its turn, so the cores keep their order.
  s.waiters.push_back({&core(), at, channel, index, static_cast<size_t>(std::max(senders, 1))});
  core().fiber.suspend();
  if (s.run.report) core().fiber.leave();
  const Round& round = s.round(channel, index);
  core().other_cores.resize(round.clocks.size());
  for (size_t i = 0; i < round.clocks.size(); ++i) join(core().other_cores[i], round.clocks[i]);
}

const char* name_of(Report::Kind kind) {
  constexpr const char* kNames[] = {"global-bounds", "input-written", "local-bounds", "capacity",
                                    "alignment",     "argument",      "undefined",    "queue",
                                    "deadlock",      "pipe-race",     "core-race",    "trap",
                                    "unsupported"};
  return kNames[static_cast<int>(kind)];
}

std::optional<Report> launch(const Launch& launch) {
  if (launch.cores < 1 || launch.cores > kMostCores) {
    return Report{Report::Kind::kArgument, "The kernel is launched on " +
                                               std::to_string(launch.cores) +
                                               " cores, but a launch has 1 to 65535."};
  }
  Scheduler& s = scheduler();
  present_run = &s.run;
  s.run.launch = &launch;
  s.run.poisons_scalars = false;
  s.run.late_reads.clear();
  // The engine is the same in every standard library, but std::shuffle is not.
  std::minstd_rand random((launch.seed * 0x9e3779b97f4a7c15u >> 33) + 1);
  s.run.poison = kPoisons[random() % std::size(kPoisons)];
  s.order.resize(launch.cores);
  std::iota(s.order.begin(), s.order.end(), 0);
  // Cores that the chip has no room for start after the others.
  const int first_wave = std::min(launch.cores, vector_cores(launch.chip));
  for (int i = first_wave - 1; i > 0; --i) std::swap(s.order[i], s.order[random() % (i + 1)]);

  std::optional<Report> report = run_once(s);
  if (!report && !s.run.late_reads.empty()) {
    s.run.memory.restore();
    report = run_once(s);
  }
  // In the opposite order, a read that came too early comes after its rival's write. It then gives
  // an undefined value, which is followed to the results like any other.
  if (s.run.memory.has_early_read() && (!report || report->kind == Report::Kind::kUndefined)) {
    s.run.memory.restore();
    std::ranges::reverse(s.order);
    if (std::optional<Report> second = run_once(s)) return second;
  }
  if (!report && s.run.undefined_scalar) return try_poisoned_scalars(s);
  return report;
}

}  // namespace opsieve::ascendc
