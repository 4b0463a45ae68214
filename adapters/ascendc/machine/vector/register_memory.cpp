// The instructions of the 950 that load and store registers.
#include <algorithm>

#include "adapters/ascendc/machine/core.h"
#include "adapters/ascendc/machine/vector/predicates.h"
#include "adapters/ascendc/machine/vector/shuffle.h"

namespace opsieve::ascendc {
namespace {

Local begin_access(const void* pointer, int alignment, const Site& at) {
  core().issue(Pipe::kVector, at);
  const Local tensor = local_at(pointer, at);
  require_alignment(tensor, alignment, "address");
  return tensor;
}

// A load has no mask, so only its first element is sure to be needed.
void load_bytes(Vector& vector, const Local& tensor, int bytes) {
  vector.state = Vector::State::kDefined;
  read_bytes(vector, 0, tensor, 0, bytes, 1);
}

// The values that a masked store writes: those of doubtful lanes are undefined.
const Vector& stored_values(const Register& source, int lanes, const Predicate& mask,
                            Vector& spare) {
  if (mask.cause == 0) return settle(*source.vector);
  assign(spare, settle(*source.vector), source.bytes);
  mark_doubtful_lanes(spare, source.bytes / lanes, lanes, mask);
  return spare;
}

}  // namespace

void load_register(const Register& target, const Register& second, const void* source,
                   const Spread& spread, const Site& at) {
  const Local tensor = begin_access(source, spread.alignment, at);
  Vector& vector = *target.vector;
  if (spread.kind == Spread::Kind::kPlain) return load_bytes(vector, tensor, target.bytes);
  const int size = spread.size;
  const int count = kVectorBytes / size / spread.factor;
  Vector loaded;
  clear(vector, kVectorBytes);
  if (spread.kind == Spread::Kind::kFirst) {
    load_bytes(loaded, tensor, size);
    shuffle(vector, {0, size}, loaded, {0, 0}, size, count);
  } else if (spread.kind == Spread::Kind::kRepeat || spread.kind == Spread::Kind::kWiden) {
    load_bytes(loaded, tensor, count * size);
    for (int copy = 0; copy < (spread.kind == Spread::Kind::kWiden ? 1 : spread.factor); ++copy) {
      shuffle(vector, {copy * size, size * spread.factor}, loaded, {0, size}, size, count);
    }
  } else {
    load_bytes(loaded, tensor, 2 * kVectorBytes);
    shuffle(vector, {0, size}, loaded, {0, 2 * size}, size, count);
    if (spread.kind == Spread::Kind::kSkip) return;
    second.vector->state = Vector::State::kDefined;
    shuffle(*second.vector, {0, size}, loaded, {size, 2 * size}, size, count);
  }
}

void store_register(void* target, const Register& source, const Register& second,
                    const Spread& spread, const Predicate& mask, const Site& at) {
  const int size = spread.size;
  const int lanes = source.bytes / size / spread.factor;
  const bool is_masked = spread.kind == Spread::Kind::kPlain || spread.kind == Spread::Kind::kWiden;
  const LaneSet active = is_masked ? active_lanes(mask, lanes) : LaneSet::leading(lanes);
  if (active.end == 0) return;
  const Local tensor = begin_access(target, spread.alignment, at);
  if (spread.kind == Spread::Kind::kFirst) {
    return write_bytes(tensor, 0, settle(*source.vector), 0, size);
  }
  Vector packed;
  packed.state = Vector::State::kDefined;
  if (spread.kind == Spread::Kind::kAlternate) {
    shuffle(packed, {0, 2 * size}, settle(*source.vector), {0, size}, size, lanes);
    shuffle(packed, {size, 2 * size}, settle(*second.vector), {0, size}, size, lanes);
    return write_bytes(tensor, 0, packed, 0, 2 * kVectorBytes);
  }
  Vector spare;
  const Vector* values = &stored_values(source, lanes, mask, spare);
  if (spread.kind == Spread::Kind::kWiden) {
    shuffle(packed, {0, size}, *values, {0, size * spread.factor}, size, active.end);
    values = &packed;
  }
  active.for_each_run([&](int first, int end) {
    write_bytes(tensor, first * size, *values, first * size, (end - first) * size);
  });
}

// A load takes the whole of each block that has an active lane.
void move_blocks(bool loads, const Register& vector, const void* memory, uint32_t block_stride,
                 const Predicate& mask, const Site& at) {
  const Local tensor = begin_access(memory, kBlockBytes, at);
  const int lanes = lanes_of(vector);
  const int size = kVectorBytes / lanes;
  Vector spare;
  const Vector& values = loads ? spare : stored_values(vector, lanes, mask, spare);
  if (loads) clear(*vector.vector, kVectorBytes);
  active_lanes(mask, lanes).for_each_run([&](int first, int end) {
    for (int byte = first * size, next = 0; byte < end * size; byte = next) {
      const int block = byte / kBlockBytes;
      const int64_t offset = int64_t{block} * block_stride * kBlockBytes;
      next = std::min(end * size, (block + 1) * kBlockBytes);
      if (loads) {
        read_bytes(*vector.vector, block * kBlockBytes, tensor, offset, kBlockBytes);
      } else {
        write_bytes(tensor, offset + byte % kBlockBytes, values, byte, next - byte);
      }
    }
  });
}

void store_unaligned(void* target, const Register& source, int bytes, PendingStore& pending,
                     const Site& at) {
  Local tensor = begin_access(target, 1, at);
  bytes = std::min(bytes, source.bytes);
  const int past = static_cast<int>((tensor.address + bytes) % kBlockBytes);
  // What waits for another address is lost, as it is without StoreUnAlignPost.
  if (pending.address + pending.bytes != target) pending = {static_cast<uint8_t*>(target)};
  const int written = std::max(bytes - past, 0);
  const Vector& values = settle(*source.vector);
  if (written > 0) {
    flush_store(pending, at);
    write_bytes(tensor, 0, values, 0, written);
    pending.address = static_cast<uint8_t*>(target) + written;
  }
  for (int byte = written; byte < bytes; ++byte) {
    pending.data[pending.bytes] = values.data[byte];
    pending.shadow[pending.bytes++] = is_shadowed(values) ? values.shadow[byte] : 0;
  }
}

void flush_store(PendingStore& pending, const Site& at) {
  if (pending.bytes == 0) return;
  const Local tensor = begin_access(pending.address, 1, at);
  core().memory.write(tensor, 0, pending.bytes, pending.data, pending.shadow);
  pending.bytes = 0;
}

// An element of 8 bits is the low part of a lane of 16.
void move_by_indices(bool gathers, const Register& vector, const void* base, int element_bytes,
                     const Register& indices, const Predicate& mask, const Site& at) {
  const Local tensor = begin_access(base, element_bytes, at);
  const int size = std::max(element_bytes, 2);
  const int lanes = vector.bytes / size;
  const int index_bytes = bytes_of(indices.type);
  const LaneSet active = active_lanes(mask, lanes);
  Vector result;
  if (gathers) clear(result, vector.bytes);
  for (int lane = 0; lane < active.end; ++lane) {
    if (!active.has(lane)) continue;
    const Element index = element_at(settle(*indices.vector), lane * index_bytes, index_bytes);
    const auto offset = static_cast<int32_t>(index.bits * element_bytes);
    if (!gathers) {
      if (index.shadow != 0) fail(run().causes.of(index.shadow));
      write_bytes(tensor, offset, settle(*vector.vector), lane * size, element_bytes);
    } else if (index.shadow != 0) {
      set_element(result, lane * size, size, index);
    } else {
      read_bytes(result, lane * size, tensor, offset, element_bytes);
    }
  }
  if (!gathers) return;
  mark_doubtful_lanes(result, size, lanes, mask);
  assign(*vector.vector, result, vector.bytes);
}

}  // namespace opsieve::ascendc
