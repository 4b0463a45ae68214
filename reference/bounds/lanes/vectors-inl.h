// The vector type, and what every rule does with it.

// Highway includes this once for each of its targets.
#if defined(OPSIEVE_LANES_VECTORS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPSIEVE_LANES_VECTORS_INL_H
#undef OPSIEVE_LANES_VECTORS_INL_H
#else
#define OPSIEVE_LANES_VECTORS_INL_H
#endif

#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

#include "core/util/simd-inl.h"
#include "reference/bounds/lanes.h"

HWY_BEFORE_NAMESPACE();
namespace opsieve::lanes::HWY_NAMESPACE {
namespace hn = simd::HWY_NAMESPACE;

// Vectors of a fixed size, so that they can be members and have operators.
using D = hn::CappedTag<double, 8>;
using U = hn::RebindToUnsigned<D>;
using V = hn::Vec<D>;
using M = hn::Mask<D>;
constexpr D d;
constexpr auto kWidth = static_cast<int64_t>(hn::MaxLanes(d));

// The rules themselves are computed in f64, which is 2^29 times finer than f32. Widening each
// radius by this pays for that rounding, in sums of up to 2^32 terms. A profile for f64 pays
// with a coarser unit roundoff as well.
constexpr double kOwnRounding = 1 + 0x1p-20;

HWY_INLINE V all(double value) { return hn::Set(d, value); }
HWY_INLINE V load(const double* values, int64_t i) { return hn::LoadU(d, values + i); }
HWY_INLINE void store(V value, double* values, int64_t i) { hn::StoreU(value, d, values + i); }
HWY_INLINE V mid_at(const In& in, int64_t i) { return load(in.mids, i & in.lane_mask); }
HWY_INLINE V radius_at(const In& in, int64_t i) { return load(in.radii, i & in.lane_mask); }
HWY_INLINE V size_at(const In& in, int64_t i) { return hn::Abs(mid_at(in, i)) + radius_at(in, i); }
HWY_INLINE bool any(M mask) { return !hn::AllFalse(d, mask); }

// Whether something has held in every lane so far.
class Always {
 public:
  HWY_INLINE Always() : so_far_(hn::FirstN(d, kWidth)) {}

  // Only the first `lanes` count: those after them hold leftovers.
  HWY_INLINE void note(M holds, int64_t lanes) {
    if (HWY_UNLIKELY(lanes < kWidth)) holds = hn::Or(holds, hn::Not(hn::FirstN(d, lanes)));
    so_far_ = hn::And(so_far_, holds);
  }
  HWY_INLINE bool held() const { return hn::AllTrue(d, so_far_); }

 private:
  M so_far_;
};

// Sets those of a vector's lanes in a mask that are `yes`. They must have been unset.
HWY_INLINE void mark(M yes, Mask& mask, int64_t i) {
  const auto lane = static_cast<uint64_t>(i);
  mask.words[lane / Mask::kWordBits] |= hn::BitsFromMask(d, yes) << lane % Mask::kWordBits;
}

// As Profile::growth.
HWY_INLINE V growth(const Rules& rules, V operations) {
  const V x = operations * all(rules.unit);
  const V small = x + x * x * (all(0.5) + x * all(0.22));
  if (HWY_LIKELY(!any(x > all(1)))) return small;
  return hn::IfThenElse(x > all(1), hn::CallExp(d, hn::Min(x, all(700))) - all(1), small);
}

// The lowest set bit of a magnitude. Every power of two divides zero.
HWY_INLINE V grain_of(V size) {
  const auto bits = hn::BitCast(U(), size);
  const V without_lowest = hn::BitCast(d, bits & (bits - hn::Set(U(), 1)));
  const M is_power_of_two = hn::And(size, hn::Inf(d)) == size;
  return (size - hn::IfThenZeroElse(is_power_of_two, without_lowest)) |
         hn::IfThenElseZero(size == all(0), hn::Inf(d));
}

// Gives `body` a short list as an array, whose loops unroll and whose entries stay in registers.
template <class Body>
HWY_INLINE auto unrolled(std::span<const In> list, Body body) {
  switch (list.size()) {
    case 2: return body(std::array{list[0], list[1]});
    case 4: return body(std::array{list[0], list[1], list[2], list[3]});
    default: return body(list);
  }
}

}  // namespace opsieve::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
