// TPipe, and the buffers and queues that it gives memory to.
#pragma once

#include "synchronisation.h"

namespace opsieve::ascendc {

constexpr bool is_vector_position(AscendC::TPosition position) {
  using AscendC::TPosition;
  return position == TPosition::GM ||
         (position >= TPosition::VECIN && position <= TPosition::VECCALC);
}

constexpr Route route_between(AscendC::TPosition from, AscendC::TPosition to) {
  using AscendC::TPosition;
  const bool bypasses = (from == TPosition::VECIN && to == TPosition::VECOUT) ||
                        (from == TPosition::VECOUT && to == TPosition::VECIN);
  return {bypasses || from == TPosition::GM ? Pipe::kCopyIn : Pipe::kVector,
          bypasses || to == TPosition::GM ? Pipe::kCopyOut : Pipe::kVector};
}

}  // namespace opsieve::ascendc

namespace AscendC {

struct TQueConfig {
  bool nd2nz = false;
  bool nz2nd = false;
  bool scmBlockGroup = false;
  uint32_t bufferLen = 0;
  uint32_t bufferNumber = 0;
  uint32_t consumerSize = 0;
  TPosition consumer[8] = {};
  bool enableStaticEvtId = false;
  bool enableLoopQueue = false;
};

template <TPosition kFrom, TPosition kTo, int32_t kDepth, auto kConfig = 0>
class TQueBind {
 public:
  static constexpr bool kIsModelled =
      sieve::is_vector_position(kFrom) && sieve::is_vector_position(kTo);

  template <typename T>
  LocalTensor<T> AllocTensor(OPSIEVE_AT) {
    return whole<T>(sieve::queue_allocate(queue, kRoute, at(__func__)));
  }
  template <typename T>
  void AllocTensor(LocalTensor<T>& tensor, OPSIEVE_AT) {
    tensor = AllocTensor<T>(at);
  }
  template <typename T>
  bool EnQue(const LocalTensor<T>& tensor, OPSIEVE_AT) {
    return EnQue<kFrom, kTo>(tensor, at);
  }
  template <TPosition kUserFrom, TPosition kUserTo, typename T>
  bool EnQue(const LocalTensor<T>& tensor, OPSIEVE_AT) {
    sieve::queue_push(queue, kDepth, tensor.place, sieve::route_between(kUserFrom, kUserTo),
                      at(__func__));
    return true;
  }
  template <typename T = uint8_t>
  LocalTensor<T> DeQue(OPSIEVE_AT) {
    return DeQue<kFrom, kTo, T>(at);
  }
  template <TPosition kUserFrom, TPosition kUserTo, typename T>
  LocalTensor<T> DeQue(OPSIEVE_AT) {
    return whole<T>(
        sieve::queue_pop(queue, sieve::route_between(kUserFrom, kUserTo), at(__func__)));
  }
  template <typename T>
  void DeQue(LocalTensor<T>& tensor, OPSIEVE_AT) {
    sieve::queue_take(tensor.place, kRoute, at(__func__));
  }
  template <typename T>
  void FreeTensor(const LocalTensor<T>& tensor, OPSIEVE_AT) {
    sieve::queue_free(tensor.place, kRoute, at(__func__));
  }
  void FreeAllEvent() { sieve::queue_drain(queue, kRoute); }
  int32_t GetTensorCountInQue() const { return sieve::queue_counts(queue).queued; }
  bool HasTensorInQue() const { return GetTensorCountInQue() > 0; }
  bool VacantInQue() const { return GetTensorCountInQue() < kDepth; }
  bool HasIdleBuffer() const { return sieve::queue_counts(queue).idle > 0; }

  int queue = -1;

 private:
  static constexpr sieve::Route kRoute = sieve::route_between(kFrom, kTo);

  template <typename T>
  static LocalTensor<T> whole(const sieve::Local& buffer) {
    return {buffer, buffer.end - buffer.begin};
  }
};

template <TPosition kPosition, int32_t kDepth, auto kConfig = 0>
class TQue
    : public TQueBind<kPosition == TPosition::VECIN ? TPosition::GM : kPosition,
                      kPosition == TPosition::VECOUT ? TPosition::GM : kPosition, kDepth, kConfig> {
};

template <TPosition kPosition = TPosition::LCM>
class TBuf {
 public:
  template <typename T>
  LocalTensor<T> Get() const {
    return {buffer, buffer.end - buffer.begin};
  }
  template <typename T>
  LocalTensor<T> Get(uint32_t size) const {
    return GetWithOffset<T>(size, 0);
  }
  template <typename T>
  LocalTensor<T> GetWithOffset(uint32_t size, uint32_t offset_bytes) const {
    LocalTensor<T> tensor = Get<T>();
    tensor.place.address += offset_bytes;
    tensor.SetSize(size);
    return tensor;
  }
  // A TBuf has a queue's functions, which order nothing.
  template <typename T>
  LocalTensor<T> AllocTensor() const {
    return Get<T>();
  }
  template <typename T>
  LocalTensor<T> DeQue() const {
    return Get<T>();
  }
  template <typename T>
  void EnQue(const LocalTensor<T>&) const {}
  template <typename T>
  void FreeTensor(const LocalTensor<T>&) const {}

  sieve::Local buffer;
};

template <TPosition kPosition, uint32_t kBuffers = 4>
class TBufPool {
 public:
  template <typename Queue>
  bool InitBuffer(Queue& queue, uint8_t buffers, uint32_t bytes, OPSIEVE_AT) {
    static_assert(Queue::kIsModelled, "opsieve does not model the cube core");
    queue.queue = sieve::make_queue(pool, buffers, bytes, at(__func__));
    return true;
  }
  template <TPosition kWhere>
  bool InitBuffer(TBuf<kWhere>& buffer, uint32_t bytes, OPSIEVE_AT) {
    static_assert(sieve::is_vector_position(kWhere), "opsieve does not model the cube core");
    buffer.buffer = sieve::allocate(pool, bytes, at(__func__));
    return true;
  }
  template <typename Part>
  bool InitBufPool(Part& part, uint32_t bytes, OPSIEVE_AT) {
    const sieve::Local range = sieve::reserve(pool, bytes, at(__func__));
    part.pool = {range.begin, range.begin, range.end};
    return true;
  }
  template <typename Part, typename Shared>
  bool InitBufPool(Part& part, uint32_t bytes, Shared& shared, OPSIEVE_AT) {
    TBufPool whole{{shared.pool.begin, shared.pool.begin, shared.pool.end}};
    return whole.InitBufPool(part, bytes, at);
  }
  void Reset() {
    PipeBarrier<PIPE_ALL>();
    pool.next = pool.begin;
  }

  sieve::Pool pool;
};

class TPipe : public TBufPool<TPosition::VECCALC> {
 public:
  TPipe() { Init(); }
  void Init() {
    pool = sieve::whole_buffer();
    sieve::setting(sieve::Setting::kPipeObject) = reinterpret_cast<uintptr_t>(this);
  }
  void Reset() {
    sieve::release_buffers();
    pool.next = pool.begin;
  }
  void Destroy() { Reset(); }

  template <HardEvent kEvent>
  TEventID AllocEventID(OPSIEVE_AT) {
    return sieve::find_event(sieve::route_of(kEvent), true, at(__func__));
  }
  template <HardEvent kEvent>
  void ReleaseEventID(TEventID id) {
    sieve::release_event(sieve::route_of(kEvent), id);
  }
  template <HardEvent kEvent>
  TEventID FetchEventID(OPSIEVE_AT) {
    return FetchEventID(kEvent, at);
  }
  TEventID FetchEventID(HardEvent event, OPSIEVE_AT) {
    return sieve::find_event(sieve::route_of(event), false, at(__func__));
  }
};

// The memory that the kernel's TPipe has not given out.
template <typename T, TPosition kPosition>
bool PopStackBuffer(LocalTensor<T>& tensor, OPSIEVE_AT) {
  const sieve::Pool& pool =
      sieve::from_bits<TPipe*>(sieve::setting(sieve::Setting::kPipeObject))->pool;
  tensor = {sieve::place(pool.next, pool.end - pool.next, at(__func__)), pool.end - pool.next};
  return true;
}

enum class Hardware : uint8_t { GM, UB, L1, L0A, L0B, L0C, BIAS, FIXBUF, MAX };

template <Hardware kMemory = Hardware::UB>
class LocalMemAllocator {
  static_assert(kMemory == Hardware::UB, "opsieve does not model the cube core");

 public:
  uint32_t GetCurAddr() const { return pool_.next; }
  template <typename T>
  LocalTensor<T> Alloc(uint32_t size, OPSIEVE_AT) {
    const uint32_t bytes = uint64_t{size} * sieve::kBitsOf<T> / 8;
    return {sieve::allocate(pool_, bytes, at(__func__)), bytes};
  }
  template <TPosition, typename T>
  LocalTensor<T> Alloc(uint32_t size, OPSIEVE_AT) {
    return Alloc<T>(size, at);
  }
  template <typename T, uint32_t kSize>
  LocalTensor<T> Alloc(OPSIEVE_AT) {
    return Alloc<T>(kSize, at);
  }
  template <TPosition, typename T, uint32_t kSize>
  LocalTensor<T> Alloc(OPSIEVE_AT) {
    return Alloc<T>(kSize, at);
  }

 private:
  sieve::Pool pool_ = sieve::whole_buffer();
};

}  // namespace AscendC

inline AscendC::TPipe* GetTPipePtr() {
  using namespace opsieve::ascendc;
  return from_bits<AscendC::TPipe*>(setting(Setting::kPipeObject));
}
namespace AscendC {
using ::GetTPipePtr;
}
