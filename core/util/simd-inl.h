// Highway's operations, with those added that its releases before 1.3 lack. Debian 12 has 1.0.3.

// Highway includes this once for each of its targets.
#if defined(OPSIEVE_SIMD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPSIEVE_SIMD_INL_H
#undef OPSIEVE_SIMD_INL_H
#else
#define OPSIEVE_SIMD_INL_H
#endif

#include <hwy/highway.h>

#include <cstring>

namespace opsieve::simd::HWY_NAMESPACE {
using namespace hwy::HWY_NAMESPACE;
}

#if HWY_MAJOR == 1 && HWY_MINOR < 3
HWY_BEFORE_NAMESPACE();
namespace opsieve::simd::HWY_NAMESPACE {

template <class D>
HWY_INLINE auto MaskFalse(D d) {
  return FirstN(d, 0);
}

template <class D>
HWY_INLINE uint64_t BitsFromMask(D d, hwy::HWY_NAMESPACE::Mask<D> mask) {
  uint64_t bits = 0;
  StoreMaskBits(d, mask, reinterpret_cast<uint8_t*>(&bits));
  return bits;
}

template <class D>
HWY_INLINE TFromD<D> ReduceSum(D d, Vec<D> v) {
  return GetLane(SumOfLanes(d, v));
}

template <class D>
HWY_INLINE TFromD<D> ReduceMin(D d, Vec<D> v) {
  return GetLane(MinOfLanes(d, v));
}

template <class D>
HWY_INLINE TFromD<D> ReduceMax(D d, Vec<D> v) {
  return GetLane(MaxOfLanes(d, v));
}

template <class D, class V>
HWY_INLINE Vec<D> PromoteLowerTo(D d, V v) {
  return PromoteTo(d, LowerHalf(Half<DFromV<V>>(), v));
}

template <class D, class V>
HWY_INLINE Vec<D> PromoteUpperTo(D d, V v) {
  return PromoteTo(d, UpperHalf(Half<DFromV<V>>(), v));
}

template <class D>
HWY_INLINE void StoreN(Vec<D> v, D d, TFromD<D>* out, size_t count) {
  TFromD<D> lanes[MaxLanes(D())];
  StoreU(v, d, lanes);
  std::memcpy(out, lanes, count * sizeof(lanes[0]));
}

}  // namespace opsieve::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
