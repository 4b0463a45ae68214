// The reductions of the memory interface.
#include <algorithm>
#include <vector>

#include "adapters/ascendc/machine/core.h"
#include "adapters/ascendc/machine/vector/repeats.h"

namespace opsieve::ascendc {
namespace {

// The results of the repeats so far. It is not a local, since a failure does not unwind.
std::vector<Reduced> partial_results;

// Reduces the partial results `fan` at a time, and then the results of that, until one is left.
Reduced combine(Op op, Type type, int fan) {
  std::vector<Reduced>& parts = partial_results;
  const int bytes = bytes_of(type);
  Vector vector;
  while (parts.size() > 1) {
    size_t kept = 0;
    for (size_t first = 0; first < parts.size(); first += fan) {
      const int count = static_cast<int>(std::min<size_t>(fan, parts.size() - first));
      vector.state = Vector::State::kDefined;
      for (int i = 0; i < count; ++i) set_element(vector, i * bytes, bytes, parts[first + i].value);
      Reduced reduced = reduce_lanes(op, type, {type, &vector}, LaneSet::leading(count), 0, fan);
      reduced.index = parts[first + reduced.index].index;
      parts[kept++] = reduced;
    }
    parts.resize(kept);
  }
  return parts[0];
}

void add_partial(Op op, const Register& source, const LaneSet& active, int lanes, int64_t repeat) {
  Reduced reduced = reduce_lanes(op, source.type, source, active, 0, lanes);
  reduced.index += repeat * lanes;
  partial_results.push_back(reduced);
}

void keep_in_registers(const Reduced& reduced) {
  core()[Setting::kReducedValue] = reduced.value.bits;
  core()[Setting::kReducedIndex] = reduced.index;
}

void write_result(const Local& target, int64_t offset, int bytes, Order order,
                  const Reduced& reduced) {
  UnifiedBuffer& memory = core().memory;
  const Element index{reduced.index, reduced.value.shadow};
  if (order == Order::kIndex) return memory.put(target, offset, sizeof(uint32_t), index);
  memory.put(target, offset + (order == Order::kIndexValue ? bytes : 0), bytes, reduced.value);
  if (order == Order::kValue) return;
  memory.put(target, offset + (order == Order::kValueIndex ? bytes : 0), bytes, index);
}

int result_bytes(Order order, int bytes) {
  return order == Order::kIndex ? 4 : order == Order::kValue ? bytes : 2 * bytes;
}

}  // namespace

void reduce_groups(Op op, Group group, Order order, const Operand& target, const Operand& source,
                   const Extent& extent, const Site& at) {
  const Repeats repeats(extent, source.type, at);
  const int lanes = repeats.lanes();
  const int width = group == Group::kPair ? 2 : group == Group::kBlock ? lanes / 8 : lanes;
  const int bytes = bytes_of(target.type);
  const int size = result_bytes(order, bytes);
  const int repeat_bytes = size * (lanes / width);
  partial_results.clear();
  Vector vector;
  for (int64_t i = 0; i < repeats.count(); ++i) {
    require_alignment(target.tensor, std::min(repeat_bytes, kBlockBytes), "destination");
    const LaneSet& active = repeats.active(i);
    const Register values = repeats.load(source, i, vector);
    // The A2 skips a group that has no active lane. The 950 does so only past a count.
    const bool fills = is_950() && core()[Setting::kCounterMode] == 0;
    for (int first = 0; first < lanes; first += width) {
      bool is_used = fills;
      for (int lane = first; !is_used && lane < first + width; ++lane) is_used = active.has(lane);
      if (!is_used) continue;
      Reduced reduced = reduce_lanes(op, target.type, values, active, first, width);
      write_result(target.tensor, i * target.repeat_stride * repeat_bytes + first / width * size,
                   bytes, order, reduced);
      reduced.index += i * lanes;
      if (group == Group::kRepeat) partial_results.push_back(reduced);
    }
  }
  if (!partial_results.empty() && !is_950()) keep_in_registers(combine(op, target.type, lanes));
}

void reduce_all(Op op, bool with_index, const Local& target, const Operand& source,
                const Local& scratch, const Extent& extent, const Site& at) {
  const Repeats repeats(extent, source.type, at);
  if (repeats.count() == 0) return;
  const int bytes = bytes_of(source.type);
  require_alignment(target, bytes, "destination");
  // The A2 adds the repeats of a count in order, in a register that the scalar unit then reads.
  const bool is_running_sum = !is_950() && op == Op::kAdd && extent.form == Extent::Form::kCount;
  partial_results.clear();
  Vector vector;
  for (int64_t i = 0; i < repeats.count(); ++i) {
    add_partial(op, repeats.load(source, i, vector), repeats.active(i), repeats.lanes(), i);
    if (is_running_sum) combine(op, source.type, 2);
  }
  const Reduced reduced = combine(op, source.type, repeats.lanes());
  if (!is_950() && !is_running_sum && repeats.count() > 1) {
    const Element used{run().poison * 0x0001000100010001u,
                       undefined("leaves its own partial results in its work buffer.")};
    for (int64_t i = 0; i < repeats.count() * (op == Op::kAdd ? 1 : 2); ++i) {
      core().memory.put(scratch, i * bytes, bytes, used);
    }
  }
  write_result(target, 0, bytes, with_index ? Order::kValueIndex : Order::kValue, reduced);
  keep_in_registers(reduced);
  if (is_running_sum) core().pipes.order(Pipe::kVector, Pipe::kScalar);
}

void reduce_lines(Op op, const Operand& target, const Local& source, uint32_t lines,
                  uint32_t line_stride, uint32_t count, uint32_t step, const Site& at) {
  const Repeats repeats(first_elements(count), target.type, at);
  if (count == 0) return;
  require_alignment(source, kBlockBytes, "source");
  const int bytes = bytes_of(target.type);
  Vector vector;
  for (int64_t line = 0; line < lines; ++line) {
    partial_results.clear();
    for (int64_t i = 0; i < repeats.count(); ++i) {
      const LaneSet& active = repeats.active(i);
      const int piece = step == 1 ? active.end : 1;
      vector.state = Vector::State::kDefined;
      for (int lane = 0; lane < active.end; lane += piece) {
        const int64_t index = line * line_stride + (i * repeats.lanes() + lane) * step;
        read_bytes(vector, lane * bytes, source, index * bytes, piece * bytes);
      }
      add_partial(op, {target.type, &vector}, active, repeats.lanes(), i);
    }
    core().memory.put(target.tensor, line * bytes, bytes,
                      combine(op, target.type, repeats.lanes()).value);
  }
}

}  // namespace opsieve::ascendc
