// The instructions of the 950 that go from registers to registers.
#include <algorithm>

#include "adapters/ascendc/machine/core.h"
#include "adapters/ascendc/machine/vector/predicates.h"
#include "adapters/ascendc/machine/vector/shuffle.h"

namespace opsieve::ascendc {
namespace {

// Gives the target the active lanes of `result`. The rest are kept or are zero.
void blend(Vector& target, const Vector& result, int lane_bytes, int lanes, const LaneSet& active,
           bool merges) {
  if (merges) {
    settle(target);
  } else {
    clear(target, lanes * lane_bytes);
  }
  active.for_each_run([&](int first, int end) {
    copy_bytes(target, first * lane_bytes, result, first * lane_bytes, (end - first) * lane_bytes);
  });
}

}  // namespace

void compute_register(const Operation& operation, const Register& target, const Register& a,
                      const Register& b, const Predicate* mask, bool merges, const Site& at) {
  core().site = at;
  const int lanes = lanes_of(target);
  const LaneSet active = mask == nullptr ? LaneSet::leading(lanes) : active_lanes(*mask, lanes);
  if (active.is_dense && active.end == lanes && (mask == nullptr || mask->cause == 0)) {
    return compute(operation, target, a, b, lanes);
  }
  Vector result;
  if (accumulates(operation.op)) assign(result, settle(*target.vector), target.bytes);
  compute(operation, {target.type, &result}, a, b, active.end);
  blend(*target.vector, result, target.bytes / lanes, lanes, active, merges);
  mark_doubtful_lanes(*target.vector, target.bytes / lanes, lanes, *mask);
}

// The lanes are as wide as the wider type, and the narrower one is at `position` in its lane. Two
// elements of 4 bits share a lane.
void cast_register(const Operation& operation, const Register& target, const Register& source,
                   int position, const Predicate& mask, bool merges, const Site& at) {
  core().site = at;
  const int together = std::min(bits_of(target.type), bits_of(source.type)) < 8 ? 2 : 1;
  const int target_size = bits_of(target.type) * together / 8;
  const int source_size = bits_of(source.type) * together / 8;
  const int lanes = std::min(target.bytes / target_size, source.bytes / source_size);
  const auto walk = [&](const Register& vector, int size) {
    const int step = vector.bytes / lanes;
    return Walk{step > size ? std::max(position, 0) * size % step : 0, step};
  };
  const Walk from = walk(source, source_size);
  const Walk to = walk(target, target_size);
  const LaneSet active = active_lanes(mask, lanes, from.first);
  Vector values;
  Vector results;
  values.state = Vector::State::kDefined;
  shuffle(values, {0, source_size}, settle(*source.vector), from, source_size, active.end);
  compute(operation, {target.type, &results}, {source.type, &values}, {}, active.end * together);
  if (merges) {
    settle(*target.vector);
  } else {
    clear(*target.vector, target.bytes);
  }
  active.for_each_run([&](int first, int end) {
    shuffle(*target.vector, {to.first + first * to.step, to.step}, results,
            {first * target_size, target_size}, target_size, end - first);
  });
  mark_doubtful_lanes(*target.vector, to.step, lanes, mask);
}

void select_registers(const Register& target, const Register& a, const Register& b,
                      const Predicate& mask, const Site& at) {
  core().site = at;
  const int lanes = lanes_of(target);
  Vector result;
  assign(result, settle(*b.vector), target.bytes);
  blend(result, settle(*a.vector), target.bytes / lanes, lanes, active_lanes(mask, lanes), true);
  mark_doubtful_lanes(result, target.bytes / lanes, lanes, mask);
  assign(*target.vector, result, target.bytes);
}

void reduce_register(Op op, Group group, const Register& target, const Register& source,
                     const Predicate& mask, const Site& at) {
  core().site = at;
  const int lanes = lanes_of(source);
  const int width = group == Group::kPair ? 2 : group == Group::kBlock ? lanes / 8 : lanes;
  const int bytes = bytes_of(target.type);
  const LaneSet active = active_lanes(mask, lanes);
  Vector values;
  assign(values, settle(*source.vector), source.bytes);
  mark_doubtful_lanes(values, source.bytes / lanes, lanes, mask);
  clear(*target.vector, target.bytes);
  for (int first = 0; first < lanes; first += width) {
    const Reduced reduced =
        reduce_lanes(op, target.type, {source.type, &values}, active, first, width);
    set_element(*target.vector, first / width * bytes, bytes, reduced.value);
    if (group != Group::kRepeat || op == Op::kAdd) continue;
    set_element(*target.vector, bytes, bytes, {reduced.index, reduced.value.shadow});
  }
}

void sequence_register(const Register& target, uint64_t first, bool descends, const Site& at) {
  core().site = at;
  const int lanes = lanes_of(target);
  const uint64_t one = encode(target.type, 1);
  target.vector->state = Vector::State::kDefined;
  for (int lane = 0; lane < lanes; ++lane) {
    set_lane_bits(target.vector->data, target.type, lane,
                  nth_term(target.type, first, one, descends ? lanes - 1 - lane : lane));
  }
}

void permute_register(const Register& target, const Register& source, const Register& indices,
                      const Site& at) {
  core().site = at;
  const int lanes = lanes_of(target);
  const int bytes = target.bytes / lanes;
  const Vector& values = settle(*source.vector);
  if (indices.vector == nullptr) {
    return fill(*target.vector, bytes, lanes, element_at(values, indices.bits * bytes, bytes));
  }
  const int index_bytes = bytes_of(indices.type);
  Vector result;
  result.state = Vector::State::kDefined;
  for (int lane = 0; lane < lanes; ++lane) {
    const Element index = element_at(settle(*indices.vector), lane * index_bytes, index_bytes);
    set_element(result, lane * bytes, bytes,
                index.shadow != 0 ? index : element_at(values, index.bits % lanes * bytes, bytes));
  }
  assign(*target.vector, result, target.bytes);
}

void interleave_registers(bool undoes, const Register& low, const Register& high, const Register& a,
                          const Register& b, const Site& at) {
  core().site = at;
  const int size = a.bytes / lanes_of(a);
  const int half = a.bytes / 2;
  const Vector* sources[] = {&settle(*a.vector), &settle(*b.vector)};
  Vector results[2];
  for (int to = 0; to < 2; ++to) {
    results[to].state = Vector::State::kDefined;
    for (int from = 0; from < 2; ++from) {
      const Walk alternate{(undoes ? to : from) * size, 2 * size};
      const Walk packed{(undoes ? from : to) * half, size};
      shuffle(results[to], undoes ? packed : alternate, *sources[from], undoes ? alternate : packed,
              size, half / size);
    }
  }
  assign(*low.vector, results[0], a.bytes);
  assign(*high.vector, results[1], a.bytes);
}

// Packing keeps the low half of each lane. Unpacking extends the sign of a signed type.
void resize_lanes(const Register& target, const Register& source, bool upper_half, const Site& at) {
  core().site = at;
  const bool packs = bytes_of(target.type) < bytes_of(source.type);
  const Register& narrow_one = packs ? target : source;
  const int size = bytes_of(narrow_one.type);
  const int lanes = lanes_of(packs ? source : target);
  const Walk packed{upper_half && lanes * size < kVectorBytes ? kVectorBytes / 2 : 0, size};
  const Walk wide{0, 2 * size};
  Vector result;
  clear(result, target.bytes);
  shuffle(result, packs ? packed : wide, settle(*source.vector), packs ? wide : packed, size,
          lanes);
  for (int lane = 0; !packs && !is_unsigned(source.type) && lane < lanes; ++lane) {
    Element element = element_at(result, lane * 2 * size, size);
    element.bits = static_cast<uint64_t>(integer_of(source.type, element.bits));
    set_element(result, lane * 2 * size, 2 * size, element);
  }
  assign(*target.vector, result, target.bytes);
}

}  // namespace opsieve::ascendc
