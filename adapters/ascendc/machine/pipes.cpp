#include "adapters/ascendc/machine/pipes.h"

#include <algorithm>
#include <bit>

#include "adapters/ascendc/machine/core.h"

namespace opsieve::ascendc {
namespace {

constexpr int kEvents = 8;

int route_index(Route route) {
  return static_cast<int>(route.from) % kPipes * kPipes + static_cast<int>(route.to) % kPipes;
}

int flag_id(Route route, int event, const Site& at) {
  if (route.from == Pipe::kCube || route.to == Pipe::kCube) unsupported("the cube core", at);
  if (event < 0 || event >= kEvents) {
    fail(Report::Kind::kArgument, at, "is given event %d, but the events are 0 to 7.", event);
  }
  return route_index(route) * kEvents + event;
}

}  // namespace

void join(Clocks& clocks, const Clocks& other) {
  for (int i = 0; i < kPipes; ++i) clocks[i] = std::max(clocks[i], other[i]);
}

const char* pipe_name(Pipe pipe) {
  constexpr const char* kNames[] = {"S", "V", "MTE2", "MTE3", "ALL", "M"};
  return kNames[static_cast<int>(pipe)];
}

void Pipes::reset() {
  flags.clear();
  allocated_events = {};
  mutexes = {};
  known_ = {};
  now_ = 0;
}

void Pipes::issue(Pipe pipe) {
  pipe_ = pipe;
  // The scalar unit issues every instruction, in order, so each comes after all that it has seen.
  known_[0][0] = now_++;
  join(known_[static_cast<int>(pipe)], known_[0]);
}

Clocks Pipes::release(Pipe pipe) const {
  if (pipe == Pipe::kAll) return {now_, now_, now_, now_};
  Clocks clocks = known_[0];
  if (pipe == Pipe::kCube) return clocks;
  join(clocks, known_[static_cast<int>(pipe)]);
  clocks[static_cast<int>(pipe)] = now_;
  return clocks;
}

void Pipes::acquire(Pipe pipe, const Clocks& clocks) {
  if (pipe == Pipe::kCube) return;
  join(known_[pipe == Pipe::kAll ? 0 : static_cast<int>(pipe)], clocks);
}

void set_flag(Route route, int event, const Site& at) {
  Pipes& pipes = core().pipes;
  pipes.flags.push_back({flag_id(route, event, at), pipes.release(route.from)});
}

void wait_flag(Route route, int event, const Site& at) {
  Pipes& pipes = core().pipes;
  const auto flag = std::ranges::find(pipes.flags, flag_id(route, event, at), &Pipes::Flag::id);
  if (flag == pipes.flags.end()) {
    fail(Report::Kind::kDeadlock, at, "waits for event %d of %s_%s, which no SetFlag has set.",
         event, pipe_name(route.from), pipe_name(route.to));
  }
  pipes.acquire(route.to, flag->clocks);
  pipes.flags.erase(flag);
}

void pipe_barrier(Pipe pipe) { core().pipes.order(pipe, pipe); }

int find_event(Route route, bool keep, const Site& at) {
  uint8_t& allocated = core().pipes.allocated_events[route_index(route)];
  const int event = std::countr_one(allocated);
  if (event == kEvents) {
    fail(Report::Kind::kCapacity, at, "finds all 8 events of %s_%s allocated and not released.",
         pipe_name(route.from), pipe_name(route.to));
  }
  if (keep) allocated |= 1 << event;
  return event;
}

void release_event(Route route, int event) {
  core().pipes.allocated_events[route_index(route)] &= ~(1 << (event & 7));
}

void lock_mutex(Pipe pipe, int mutex) {
  core().pipes.acquire(pipe, core().pipes.mutexes[mutex & 31]);
}

void unlock_mutex(Pipe pipe, int mutex) {
  core().pipes.mutexes[mutex & 31] = core().pipes.release(pipe);
}

}  // namespace opsieve::ascendc
