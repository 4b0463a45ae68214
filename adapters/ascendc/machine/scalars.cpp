// The scalar unit's access to memory: GetValue, SetValue and pointers.
#include "adapters/ascendc/machine/core.h"

namespace opsieve::ascendc {

uint64_t get_local(const Local& tensor, int bytes, const Site& at) {
  core().issue(Pipe::kScalar, at);
  return to_scalar(core().memory.get(tensor, 0, bytes));
}

void set_local(const Local& tensor, int bytes, uint64_t bits, const Site& at) {
  core().issue(Pipe::kScalar, at);
  core().memory.put(tensor, 0, bytes, {bits});
}

void* local_reference(const Local& tensor, int bytes, const Site& at) {
  core().issue(Pipe::kScalar, at);
  return core().memory.reference(tensor, bytes);
}

void* local_pointer(const Local& tensor) { return core().memory.pointer(tensor); }

Local local_at(const void* pointer, const Site& at) {
  const int64_t offset = core().memory.offset_of(pointer);
  if (offset < 0 || offset > core().memory.size()) {
    fail(Report::Kind::kLocalBounds, at, "is given an address outside the unified buffer.");
  }
  // Buffers of different pools may overlap. The one that reaches furthest gives no false alarm.
  Local found{static_cast<uint32_t>(offset), 0, 0};
  for (const Buffer& buffer : core().buffers) {
    const Local& tensor = buffer.tensor;
    if (offset < tensor.begin || offset >= tensor.end || tensor.end <= found.end) continue;
    found.begin = tensor.begin;
    found.end = tensor.end;
  }
  if (found.end == 0) found.end = core().memory.size();
  return found;
}

uint64_t get_global(const Global& tensor, int bytes, const Site& at) {
  core().issue(Pipe::kScalar, at);
  Element element;
  Shadow shadow[sizeof element.bits];
  if (run().memory.read(tensor, 0, bytes, reinterpret_cast<uint8_t*>(&element.bits), shadow)) {
    element.shadow = first_shadow(shadow, bytes);
  }
  return to_scalar(element);
}

void set_global(const Global& tensor, int bytes, uint64_t bits, bool cached, const Site& at) {
  core().issue(Pipe::kScalar, at);
  run().memory.write(tensor, 0, bytes, reinterpret_cast<const uint8_t*>(&bits), nullptr);
  if (cached) run().memory.claim_cache_line(tensor);
}

void* global_reference(const Global& tensor, int bytes, const Site& at) {
  core().issue(Pipe::kScalar, at);
  run().memory.check_bounds(tensor, bytes);
  return const_cast<void*>(tensor.address);
}

uint64_t update_global(const Global& target, Op op, Type type, uint64_t bits, const Site& at) {
  core().issue(Pipe::kScalar, at);
  const int bytes = bits_of(type) / 8;
  run().memory.check_bounds(target, bytes);
  uint64_t old = 0;
  __builtin_memcpy(&old, target.address, bytes);
  run().memory.update(target, 0, bytes, reinterpret_cast<const uint8_t*>(&bits), nullptr, op, type);
  return old;
}

}  // namespace opsieve::ascendc
