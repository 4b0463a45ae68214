// Waits between the pipes of a core, and between cores.
#pragma once

#include "tensors.h"

namespace opsieve::ascendc {

// The cube core's pipes are all alike to the model, but its events must differ.
constexpr uint8_t event_code(pipe_t from, pipe_t to) { return from * 16 + to; }

template <typename Event>
constexpr Route route_of(Event event) {
  const auto code = static_cast<int>(event);
  return {pipe_of(static_cast<pipe_t>(code / 16)), pipe_of(static_cast<pipe_t>(code % 16))};
}

// The channels of signal_cores. A flag of CrossCoreSetFlag is its own channel.
constexpr int kHardBarrier = -1;
constexpr int kSoftBarrier = -2;
constexpr int channel_of(int core, int event) { return (core + 1) << 8 | event; }

inline void meet_cores(int channel, int cores, const Site& at) {
  pipe_barrier(Pipe::kAll);
  signal_cores(channel, Pipe::kAll);
  wait_for_cores(channel, cores > 0 ? cores : static_cast<int>(setting(Setting::kCores)), at);
}

}  // namespace opsieve::ascendc

namespace AscendC {

#define OPSIEVE_BOTH_WAYS(a, b) \
  a##_##b = sieve::event_code(PIPE_##a, PIPE_##b), b##_##a = sieve::event_code(PIPE_##b, PIPE_##a)
enum class HardEvent : uint8_t {
  OPSIEVE_BOTH_WAYS(S, V),
  OPSIEVE_BOTH_WAYS(S, MTE2),
  OPSIEVE_BOTH_WAYS(S, MTE3),
  OPSIEVE_BOTH_WAYS(V, MTE2),
  OPSIEVE_BOTH_WAYS(V, MTE3),
  OPSIEVE_BOTH_WAYS(MTE2, MTE3),
  OPSIEVE_BOTH_WAYS(M, V),
  OPSIEVE_BOTH_WAYS(M, MTE1),
  OPSIEVE_BOTH_WAYS(M, MTE2),
  OPSIEVE_BOTH_WAYS(M, FIX),
  OPSIEVE_BOTH_WAYS(MTE1, MTE2),
  OPSIEVE_BOTH_WAYS(MTE1, MTE3),
  OPSIEVE_BOTH_WAYS(MTE2, FIX),
  V_V = sieve::event_code(PIPE_V, PIPE_V),
};
#undef OPSIEVE_BOTH_WAYS

using TEventID = int8_t;
using MutexID = uint8_t;
enum class MemDsbT { ALL, DDR, UB, SEQ };

template <HardEvent kEvent>
void SetFlag(int32_t id, OPSIEVE_AT) {
  sieve::set_flag(sieve::route_of(kEvent), id, at(__func__));
}
template <HardEvent kEvent>
void WaitFlag(int32_t id, OPSIEVE_AT) {
  sieve::wait_flag(sieve::route_of(kEvent), id, at(__func__));
}
template <pipe_t kPipe>
void PipeBarrier() {
  sieve::pipe_barrier(sieve::pipe_of(kPipe));
}
template <MemDsbT>
void DataSyncBarrier() {
  PipeBarrier<PIPE_ALL>();
}

template <pipe_t kFrom, pipe_t kTo>
struct TQueSync {
  static constexpr auto kEvent = static_cast<HardEvent>(sieve::event_code(kFrom, kTo));
  void SetFlag(TEventID id, OPSIEVE_AT) { AscendC::SetFlag<kEvent>(id, at); }
  void WaitFlag(TEventID id, OPSIEVE_AT) { AscendC::WaitFlag<kEvent>(id, at); }
};

#if __NPU_ARCH__ == 3510
struct Mutex {
  template <pipe_t kPipe>
  static void Lock(MutexID id) {
    sieve::lock_mutex(sieve::pipe_of(kPipe), id);
  }
  template <pipe_t kPipe>
  static void Unlock(MutexID id) {
    sieve::unlock_mutex(sieve::pipe_of(kPipe), id);
  }
};
inline MutexID AllocMutexID() {
  uint64_t& taken = sieve::setting(sieve::Setting::kMutexes);
  const int id = __builtin_ctzll(~taken);
  taken |= uint64_t{1} << id;
  return id;
}
inline void ReleaseMutexID(MutexID id) {
  sieve::setting(sieve::Setting::kMutexes) &= ~(uint64_t{1} << id);
}
#endif

template <bool kIsAivOnly = true>
void SyncAll(OPSIEVE_AT) {
  if (!kIsAivOnly) sieve::unsupported("the cube core", at(__func__));
  sieve::meet_cores(sieve::kHardBarrier, 0, at(__func__));
}
template <bool kIsAivOnly = true>
void SyncAll(const GlobalTensor<int32_t>&, const LocalTensor<int32_t>&, int32_t cores = 0,
             OPSIEVE_AT) {
  sieve::meet_cores(sieve::kSoftBarrier, cores, at(__func__));
}

template <uint8_t kMode, pipe_t kPipe>
void CrossCoreSetFlag(uint16_t flag, OPSIEVE_AT) {
  if (kMode != 0) sieve::unsupported("the cores that share a cube core", at(__func__));
  sieve::signal_cores(flag % 16, sieve::pipe_of(kPipe));
}
template <uint8_t = 0, pipe_t = PIPE_S>
void CrossCoreWaitFlag(uint16_t flag, OPSIEVE_AT) {
  sieve::wait_for_cores(flag % 16, sieve::setting(sieve::Setting::kCores), at(__func__));
}

template <bool = true>
void IBSet(const GlobalTensor<int32_t>&, const LocalTensor<int32_t>&, int32_t core, int32_t event) {
  sieve::signal_cores(sieve::channel_of(core, event), sieve::Pipe::kAll);
}
template <bool = true>
void IBWait(const GlobalTensor<int32_t>&, const LocalTensor<int32_t>&, int32_t core, int32_t event,
            OPSIEVE_AT) {
  sieve::wait_for_cores(sieve::channel_of(core, event), 1, at(__func__));
}

}  // namespace AscendC

// The compiler's own forms.
inline void pipe_barrier(pipe_t pipe) {
  opsieve::ascendc::pipe_barrier(opsieve::ascendc::pipe_of(pipe));
}
inline void set_flag(pipe_t from, pipe_t to, int event, OPSIEVE_AT) {
  using opsieve::ascendc::pipe_of;
  opsieve::ascendc::set_flag({pipe_of(from), pipe_of(to)}, event, at(__func__));
}
inline void wait_flag(pipe_t from, pipe_t to, int event, OPSIEVE_AT) {
  using opsieve::ascendc::pipe_of;
  opsieve::ascendc::wait_flag({pipe_of(from), pipe_of(to)}, event, at(__func__));
}
