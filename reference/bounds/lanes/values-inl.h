// From tensors to lanes and back: loading, the steps that round nothing, and the final cast.

// Highway includes this once for each of its targets.
#if defined(OPSIEVE_LANES_VALUES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPSIEVE_LANES_VALUES_INL_H
#undef OPSIEVE_LANES_VALUES_INL_H
#else
#define OPSIEVE_LANES_VALUES_INL_H
#endif

#include <algorithm>
#include <cstring>

#include "reference/bounds/lanes/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opsieve::lanes::HWY_NAMESPACE {

// A whole number of vectors of every type.
constexpr int64_t kWidenStep = 32;

// From the bits of the elements, whose magnitudes are in the order of their values.
template <class Bits>
HWY_INLINE std::optional<Exactness> exactness_of(DType dtype, const Bits* elements, int64_t count) {
  const hn::CappedTag<Bits, kWidenStep> words;
  auto largest = hn::Zero(words);
  // One less, so that zero wraps around and is never the least.
  auto least = hn::Not(hn::Zero(words));
  for (int64_t i = 0; i < count; i += hn::MaxLanes(words)) {
    const auto size = hn::AndNot(hn::Set(words, Bits{1} << (8 * sizeof(Bits) - 1)),
                                 hn::LoadU(words, elements + i));
    largest = hn::Max(largest, size);
    least = hn::Min(least, size - hn::Set(words, 1));
  }
  const auto value_of = [&](Bits bits) {
    return decode(dtype, reinterpret_cast<std::byte*>(&bits));
  };
  const FloatFormat format = format_of(dtype);
  const double most = value_of(hn::ReduceMax(words, largest));
  if (!(most <= format.largest)) return std::nullopt;
  const double finest = most == 0 ? 1 : format.spacing(value_of(hn::ReduceMin(words, least) + 1));
  return Exactness{format.precision, std::min(finest, 1.0), std::max(most, 1.0)};
}

// Through a type of 32 bits, a whole vector of which makes two of doubles.
template <class Wider, class Element, class Widen>
HWY_INLINE void widen_through(const Element* elements, int64_t count, double* values, Widen widen) {
  const hn::Repartition<Wider, D> wider;
  for (int64_t i = 0; i < count; i += 2 * kWidth) {
    const auto both = widen(wider, hn::LoadU(hn::Rebind<Element, decltype(wider)>(), elements + i));
    store(hn::PromoteLowerTo(d, both), values, i);
    store(hn::PromoteUpperTo(d, both), values, i + kWidth);
  }
}

inline std::optional<Exactness> widen_lanes(DType dtype, const std::byte* elements, int64_t count,
                                            double* values) {
  alignas(64) std::array<std::byte, kBlockSize * sizeof(float)> padded;
  if (const int64_t size = size_of(dtype); count % kWidenStep != 0) {
    std::memcpy(padded.data(), elements, count * size);
    std::memset(padded.data() + count * size, 0, (kWidenStep - count % kWidenStep) * size);
    elements = padded.data();
  }
  const auto promote = [](auto wider, auto v) HWY_ATTR { return hn::PromoteTo(wider, v); };
  const auto* halves = reinterpret_cast<const uint16_t*>(elements);
  switch (dtype) {
    case DType::f32:
      widen_through<float>(reinterpret_cast<const float*>(elements), count, values,
                           [](auto, auto v) HWY_ATTR { return v; });
      return exactness_of(dtype, reinterpret_cast<const uint32_t*>(elements), count);
    case DType::bf16:
      widen_through<float>(reinterpret_cast<const hwy::bfloat16_t*>(halves), count, values,
                           promote);
      return exactness_of(dtype, halves, count);
    case DType::f16:
      widen_through<float>(reinterpret_cast<const hwy::float16_t*>(halves), count, values, promote);
      return exactness_of(dtype, halves, count);
    default:
      widen_through<int32_t>(reinterpret_cast<const int8_t*>(elements), count, values, promote);
      return Exactness{.bits = 7, .finest = 1, .largest = 128};
  }
}

inline void negate_lanes(const double* values, int64_t count, double* negated) {
  for (int64_t i = 0; i < count; i += kWidth) store(hn::Neg(load(values, i)), negated, i);
}

inline void clamp_lanes(const double* values, double low, double high, int64_t count,
                        double* clamped) {
  for (int64_t i = 0; i < count; i += kWidth)
    store(hn::Min(hn::Max(load(values, i), all(low)), all(high)), clamped, i);
}

inline Mask between_lanes(const double* values, double low, double high, int64_t count) {
  Mask mask;
  for (int64_t begin = 0; begin < count; begin += Mask::kWordBits) {
    uint64_t word = 0;
    for (int64_t i = 0; i < Mask::kWordBits; i += kWidth) {
      const V value = load(values, begin + i);
      word |= hn::BitsFromMask(d, hn::And(all(low) < value, value < all(high))) << i;
    }
    mask.words[begin / Mask::kWordBits] = word;
  }
  return mask;
}

struct Caster {
  V smallest_normal;
  V relative_spacing;
  V largest;

  HWY_INLINE V binade(V x) const { return hn::Max(hn::And(x, hn::Inf(d)), smallest_normal); }
  HWY_INLINE V spacing(V x) const { return binade(x) * relative_spacing; }

  // Adding and taking away a large number rounds to that number's spacing, with ties to even.
  HWY_INLINE V round(V x) const {
    const V shift = spacing(x) * all(0x1.8p52);
    const V rounded = (x + shift) - shift;
    return hn::IfThenElse(hn::Abs(rounded) > largest, hn::CopySignToAbs(hn::Inf(d), x), rounded);
  }
};

inline Agreement compare_lanes(const FloatFormat& format, Ties ties, In expected,
                               const double* actual, int64_t count) {
  const Caster cast{all(format.smallest_normal()), all(2 * format.unit_roundoff()),
                    all(format.largest)};
  // Moving an end by one place of f64 decides a tie and nothing else.
  const V outward = all(ties == Ties::either_way ? 0x1p-52 : 0);
  const V away = all(ties == Ties::away_from_zero ? 1 + 0x1p-52 : 1);
  const V half =
      all(format.unit_roundoff() * (ties == Ties::either_way ? 1 + 0x1p-52 : 1 - 0x1p-20));
  Agreement lacking;
  for (int64_t i = 0; i < count; i += kWidth) {
    const V mid = mid_at(expected, i);
    const V radius = radius_at(expected, i);
    const V value = load(actual, i);
    // Mostly the midpoint is within half a step of the value, and the interval is far narrower.
    // Below a power of two the step is smaller.
    const V half_step = cast.binade(value * all(1 - 0x1p-30)) * half;
    if (hn::AllTrue(d, hn::And(hn::Abs(mid - value) < half_step, radius * all(4) < half_step)))
      continue;
    const V low = cast.round((mid - radius) * away - hn::Abs(mid - radius) * outward);
    const V high = cast.round((mid + radius) * away + hn::Abs(mid + radius) * outward);
    const M sharp =
        hn::Or(low == high, high - low <= cast.spacing(hn::Min(hn::Abs(low), hn::Abs(high))));
    mark(hn::Not(hn::And(low <= value, value <= high)), lacking.allowed, i);
    mark(hn::Not(sharp), lacking.sharp, i);
    mark(radius > hn::Abs(mid) * all(kGrossError), lacking.narrow, i);
  }
  return {~lacking.allowed, ~lacking.sharp, ~lacking.narrow};
}

}  // namespace opsieve::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
