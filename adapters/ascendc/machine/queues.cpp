// Buffers, and the queues that pass them from pipe to pipe.
#include <algorithm>
#include <cinttypes>

#include "adapters/ascendc/machine/core.h"

namespace opsieve::ascendc {
namespace {

constexpr size_t kMostBuffers = 64;

Queue& queue_at(int queue, const Site& at) {
  if (queue < 0 || queue >= std::ssize(core().queues)) {
    fail(Report::Kind::kQueue, at, "uses a queue that InitBuffer has not been called for.");
  }
  return core().queues[queue];
}

Buffer& buffer_of(const Local& tensor, const Site& at) {
  if (tensor.buffer < 0 || tensor.buffer >= std::ssize(core().buffers)) {
    fail(Report::Kind::kQueue, at, "is given a tensor that did not come from a queue or a TBuf.");
  }
  return core().buffers[tensor.buffer];
}

}  // namespace

Pool whole_buffer() {
  return {0, 0, static_cast<uint32_t>(unified_buffer_bytes(run().launch->chip))};
}

Local reserve(Pool& pool, uint32_t bytes, const Site& at) {
  const uint32_t begin = pool.next;
  const uint64_t end = begin + (uint64_t{bytes} + kBlockBytes - 1) / kBlockBytes * kBlockBytes;
  if (end > pool.end) {
    fail(Report::Kind::kCapacity, at,
         "asks for more local memory than there is: %" PRIu64 " bytes in all, of %u.",
         end - pool.begin, pool.end - pool.begin);
  }
  pool.next = end;
  return {begin, begin, pool.next};
}

Local allocate(Pool& pool, uint32_t bytes, const Site& at) {
  Local tensor = reserve(pool, bytes, at);
  tensor.buffer = static_cast<int32_t>(core().buffers.size());
  core().buffers.push_back({tensor});
  return tensor;
}

Local place(uint32_t address, uint32_t bytes, const Site& at) {
  Pool rest = whole_buffer();
  rest.next = address;
  return reserve(rest, bytes, at);
}

void release_buffers() {
  core().pipes.order(Pipe::kAll, Pipe::kAll);
  core().pipes.allocated_events = {};
  core().buffers.clear();
  core().queues.clear();
}

int make_queue(Pool& pool, int buffers, uint32_t bytes, const Site& at) {
  if (static_cast<size_t>(buffers) > kMostBuffers) {
    fail(Report::Kind::kCapacity, at, "asks for %d buffers, but a kernel may have 64.", buffers);
  }
  const auto first = static_cast<int>(core().buffers.size());
  for (int i = 0; i < buffers; ++i) {
    allocate(pool, bytes, at);
    core().buffers.back().state = Buffer::State::kIdle;
    core().buffers.back().has_queue = true;
  }
  core().queues.push_back({first, buffers});
  return static_cast<int>(core().queues.size()) - 1;
}

Local queue_allocate(int queue, Route route, const Site& at) {
  Queue& own = queue_at(queue, at);
  for (int tried = 0; tried < own.buffers; ++tried) {
    Buffer& buffer = core().buffers[own.first_buffer + own.next];
    own.next = (own.next + 1) % own.buffers;
    if (buffer.state != Buffer::State::kIdle) continue;
    buffer.state = Buffer::State::kAllocated;
    core().pipes.acquire(route.from, buffer.freed);
    return buffer.tensor;
  }
  fail(Report::Kind::kQueue, at,
       "finds no idle buffer: the queue has %d, and FreeTensor has not given any back.",
       own.buffers);
}

void queue_push(int queue, int depth, const Local& tensor, Route route, const Site& at) {
  Queue& own = queue_at(queue, at);
  Buffer& buffer = buffer_of(tensor, at);
  if (buffer.state == Buffer::State::kIdle) {
    fail(Report::Kind::kQueue, at, "is given a tensor that has been freed.");
  }
  buffer.state = Buffer::State::kQueued;
  buffer.filled = core().pipes.release(route.from);
  if (depth == 0) return;
  if (own.queued >= std::min<int>(depth, own.waiting.size())) {
    fail(Report::Kind::kQueue, at, "finds the queue full: its depth is %d.", depth);
  }
  own.waiting[own.queued++] = tensor.buffer;
}

void queue_take(const Local& tensor, Route route, const Site& at) {
  Buffer& buffer = buffer_of(tensor, at);
  if (buffer.state == Buffer::State::kQueued) buffer.state = Buffer::State::kAllocated;
  core().pipes.acquire(route.to, buffer.filled);
}

Local queue_pop(int queue, Route route, const Site& at) {
  Queue& own = queue_at(queue, at);
  if (own.queued == 0) fail(Report::Kind::kQueue, at, "finds the queue empty.");
  const Local tensor = core().buffers[own.waiting[0]].tensor;
  std::shift_left(own.waiting.begin(), own.waiting.begin() + own.queued--, 1);
  queue_take(tensor, route, at);
  return tensor;
}

void queue_free(const Local& tensor, Route route, const Site& at) {
  Buffer& buffer = buffer_of(tensor, at);
  if (!buffer.has_queue) return;
  if (buffer.state == Buffer::State::kIdle) {
    fail(Report::Kind::kQueue, at, "is given a tensor that has been freed already.");
  }
  buffer.state = Buffer::State::kIdle;
  buffer.freed = core().pipes.release(route.to);
}

void queue_drain(int queue, Route route) {
  if (queue < 0 || queue >= std::ssize(core().queues)) return;
  const Queue& own = core().queues[queue];
  for (int i = 0; i < own.buffers; ++i) {
    core().pipes.acquire(route.from, core().buffers[own.first_buffer + i].freed);
  }
}

QueueCounts queue_counts(int queue) {
  if (queue < 0 || queue >= std::ssize(core().queues)) return {0, 0};
  const Queue& own = core().queues[queue];
  const auto first = core().buffers.begin() + own.first_buffer;
  const auto idle =
      std::ranges::count(first, first + own.buffers, Buffer::State::kIdle, &Buffer::state);
  return {static_cast<int>(idle), own.queued};
}

}  // namespace opsieve::ascendc
