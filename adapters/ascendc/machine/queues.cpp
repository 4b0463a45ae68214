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

Local add_buffer(uint32_t address, uint64_t bytes, uint32_t limit, const Site& at) {
  if (address + bytes > limit) {
    fail(Report::Kind::kCapacity, at,
         "asks for more local memory than there is: %" PRIu64 " bytes in all, of %u.",
         address + bytes, limit);
  }
  const Local tensor{address, address, static_cast<uint32_t>(address + bytes),
                     static_cast<int32_t>(core().buffers.size())};
  core().buffers.push_back({tensor, Buffer::State::kAllocated});
  return tensor;
}

}  // namespace

Pool whole_buffer() {
  return {0, 0, static_cast<uint32_t>(unified_buffer_bytes(run().launch->chip))};
}

Local allocate(Pool& pool, uint32_t bytes, const Site& at) {
  const uint64_t padded = (uint64_t{bytes} + kBlockBytes - 1) / kBlockBytes * kBlockBytes;
  const Local tensor = add_buffer(pool.next, padded, pool.end, at);
  pool.next = tensor.end;
  return tensor;
}

Local place(uint32_t address, uint32_t bytes, const Site& at) {
  Pool rest = whole_buffer();
  rest.next = address;
  Local tensor = allocate(rest, bytes, at);
  // A kernel may make such tensors without end, and they belong to no queue.
  core().buffers.pop_back();
  tensor.buffer = -1;
  return tensor;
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
  if (buffer.state == Buffer::State::kIdle) {
    fail(Report::Kind::kQueue, at, "is given a tensor that has been freed already.");
  }
  buffer.state = Buffer::State::kIdle;
  buffer.freed = core().pipes.release(route.to);
}

QueueCounts queue_counts(int queue) {
  if (queue < 0 || queue >= std::ssize(core().queues)) return {0, 0};
  const Queue& own = core().queues[queue];
  const auto first = core().buffers.begin() + own.first_buffer;
  const auto idle = std::ranges::count(first, first + own.buffers, Buffer::State::kIdle,
                                       &Buffer::state);
  return {static_cast<int>(idle), own.queued};
}

}  // namespace opsieve::ascendc
