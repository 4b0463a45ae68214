#include "reference/plain/float_lanes.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reference/plain/float_lanes.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include <hwy/contrib/math/math-inl.h>
#include "core/util/simd-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace opsieve::float_lanes::HWY_NAMESPACE {
namespace hn = simd::HWY_NAMESPACE;

using D = hn::CappedTag<float, 16>;
using U = hn::RebindToUnsigned<D>;
using V = hn::Vec<D>;
constexpr D d;
constexpr auto kWidth = static_cast<int64_t>(hn::MaxLanes(d));

HWY_INLINE V all(float value) { return hn::Set(d, value); }
HWY_INLINE V load(const Floats& x, int64_t i) { return hn::Load(d, x.data() + i); }

template <class VectorAt>
HWY_INLINE void write(Floats& result, VectorAt vector_at) {
  const int64_t count = result.size;
  HWY_UNROLL(4)
  for (int64_t i = 0; i < count; i += kWidth) hn::Store(vector_at(i), d, result.data() + i);
}

template <class MaskAt>
HWY_INLINE Mask mask_of(int64_t count, MaskAt mask_at) {
  Mask mask;
  for (int64_t begin = 0; begin < count; begin += Mask::kWordBits) {
    uint64_t word = 0;
    for (int64_t i = 0; i < Mask::kWordBits && begin + i < count; i += kWidth)
      word |= hn::BitsFromMask(d, mask_at(begin + i)) << i;
    mask.words[begin / Mask::kWordBits] = word;
  }
  return mask;
}

template <class Element>
HWY_INLINE auto load_narrow(const std::byte* elements, int64_t i) {
  return hn::LoadU(hn::Rebind<Element, D>(), reinterpret_cast<const Element*>(elements) + i);
}

bool widen_lanes(DType dtype, const std::byte* elements, Floats& values) {
  alignas(64) std::array<std::byte, kBlockSize * sizeof(float)> padded;
  if (const int64_t size = size_of(dtype); values.size % kWidth != 0) {
    std::memcpy(padded.data(), elements, values.size * size);
    std::memset(padded.data() + values.size * size, 0, (kWidth - values.size % kWidth) * size);
    elements = padded.data();
  }
  switch (dtype) {
    case DType::f32:
      write(values, [=](int64_t i) HWY_ATTR { return load_narrow<float>(elements, i); });
      return true;
    case DType::bf16:
      write(values, [=](int64_t i) HWY_ATTR {
        return hn::PromoteTo(d, load_narrow<hwy::bfloat16_t>(elements, i));
      });
      return true;
    case DType::f16: {
      auto are_finite = hn::FirstN(d, kWidth);
      write(values, [&](int64_t i) HWY_ATTR {
        const V value = hn::PromoteTo(d, load_narrow<hwy::float16_t>(elements, i));
        are_finite = hn::And(are_finite, hn::Abs(value) <= all(65504));
        return value;
      });
      // Without an instruction for it, Highway takes an infinity or a NaN for a large number.
      return hn::AllTrue(d, are_finite);
    }
    case DType::int8:
      write(values, [=](int64_t i) HWY_ATTR {
        return hn::ConvertTo(
            d, hn::PromoteTo(hn::RebindToSigned<D>(), load_narrow<int8_t>(elements, i)));
      });
      return true;
    default: return false;
  }
}

void fill_lanes(float value, Floats& result) {
  write(result, [=](int64_t) HWY_ATTR { return all(value); });
}

void add_lanes(const Floats& a, const Floats& b, Floats& result) {
  write(result, [&](int64_t i) HWY_ATTR { return load(a, i) + load(b, i); });
}

void multiply_lanes(const Floats& a, const Floats& b, Floats& result) {
  write(result, [&](int64_t i) HWY_ATTR { return load(a, i) * load(b, i); });
}

void negate_lanes(const Floats& x, Floats& result) {
  write(result, [&](int64_t i) HWY_ATTR { return hn::Neg(load(x, i)); });
}

HWY_INLINE V clamped(V x, float low, float high) {
  return hn::IfThenElse(x < all(low), all(low), hn::IfThenElse(x > all(high), all(high), x));
}

void clamp_lanes(const Floats& x, float low, float high, Floats& result) {
  write(result, [&x, low, high](int64_t i) HWY_ATTR { return clamped(load(x, i), low, high); });
}

void sigmoid_lanes(const Floats& x, Floats& result) {
  write(result, [&](int64_t i) HWY_ATTR {
    const V given = load(x, i);
    // Below -87.4 the result is under the smallest normal number, and so may be flushed.
    const V value = all(1) / (all(1) + hn::Exp(d, hn::Neg(clamped(given, -87.4F, 80))));
    return hn::IfThenElse(hn::IsNaN(given), given, hn::IfThenZeroElse(given < all(-87.4F), value));
  });
}

void keep_lanes(const Floats& x, const Mask& mask, Floats& result) {
  write(result, [&](int64_t i) HWY_ATTR {
    const uint64_t bits = mask.words[i / Mask::kWordBits] >> i % Mask::kWordBits;
    return hn::IfThenElseZero(hn::LoadMaskBits(d, reinterpret_cast<const uint8_t*>(&bits)),
                              load(x, i));
  });
}

Mask below_lanes(const Floats& x, float limit) {
  return mask_of(x.size, [&x, limit](int64_t i) HWY_ATTR { return load(x, i) < all(limit); });
}

float sum_of_all_lanes(const Floats& x) {
  V sum = all(0);
  for (int64_t i = 0; i < x.size; i += kWidth)
    sum += hn::IfThenElseZero(hn::FirstN(d, x.size - i), load(x, i));
  return hn::ReduceSum(d, sum);
}

Mask rounds_to_lanes(const FloatFormat& format, const Floats& x, const Floats& actual) {
  const V smallest_normal = all(static_cast<float>(format.smallest_normal()));
  // Adding and taking away a large number rounds to that number's spacing, with ties to even.
  const V to_shift = all(format.precision < 24 ? std::ldexp(1.5F, 24 - format.precision) : 0);
  return mask_of(actual.size, [&](int64_t i) HWY_ATTR {
    const V shift = hn::Max(hn::And(load(x, i), hn::Inf(d)), smallest_normal) * to_shift;
    // An infinity makes the shift infinite or NaN, and so equals nothing.
    return (load(x, i) + shift) - shift == load(actual, i);
  });
}

// The magnitudes of a block, as far as exactness depends on them.
class Magnitudes {
 public:
  HWY_INLINE Magnitudes() : least_(hn::Not(hn::Zero(U()))) {}

  // One less, so that zero wraps around and is never the least.
  HWY_INLINE void note(V size) {
    least_ = hn::Min(least_, hn::BitCast(U(), size) - hn::Set(U(), 1));
  }
  // A power of two, at most 1, that divides every lane of `bits` significant bits.
  HWY_INLINE double finest(int bits) const {
    const auto least = std::bit_cast<float>(hn::ReduceMin(U(), least_) + 1);
    return least == 0 ? 1 : std::min(std::ldexp(1.0, std::ilogb(least) + 1 - bits), 1.0);
  }

 private:
  hn::Vec<U> least_;
};

// The greatest power of two that divides the first few products.
double grain_of_first(const Floats& a, const Floats& b) {
  double grain = HUGE_VAL;
  for (int64_t i = 0; i < std::min<int64_t>(a.size, 8); ++i) {
    const auto bits = std::bit_cast<uint32_t>(std::abs(a.lanes[i] * b.lanes[i]));
    const int exponent =
        std::max(static_cast<int>(bits >> 23), 1) - 150 + std::countr_zero(bits | 1 << 23);
    if (bits != 0) grain = std::min(grain, power_of_two(exponent));
  }
  return grain;
}

std::optional<lanes::Tally<double>> tally_lanes(const lanes::Rules& rules, const Floats& a,
                                                int a_bits, const Floats& b, int b_bits) {
  const hn::Repartition<double, D> wide;
  auto mid = hn::Zero(wide);
  auto size = hn::Zero(wide);
  V count = all(0);
  V reach = all(1);
  Magnitudes of_a;
  Magnitudes of_b;
  for (int64_t i = 0; i < a.size; i += kWidth) {
    const auto counts = hn::FirstN(d, a.size - i);
    const V x = hn::IfThenElseZero(counts, load(a, i));
    const V y = hn::IfThenElseZero(counts, load(b, i));
    of_a.note(hn::Abs(x));
    of_b.note(hn::Abs(y));
    reach = hn::Max(reach, hn::Max(hn::Abs(x), all(1)) * hn::Max(hn::Abs(y), all(1)));
    count += hn::IfThenZeroElse(x * y == all(0), all(1));
    const auto low = hn::PromoteLowerTo(wide, x * y);
    const auto high = hn::PromoteUpperTo(wide, x * y);
    mid += low + high;
    size += hn::Abs(low) + hn::Abs(high);
  }
  const double total = hn::ReduceSum(wide, size);
  const double most = hn::ReduceMax(d, reach);
  const bool are_products_exact = std::isfinite(total) && most < rules.largest / 2 &&
                                  of_a.finest(a_bits) * of_b.finest(b_bits) >= rules.underflow;
  if (!are_products_exact || total <= grain_of_first(a, b) * rules.exact_steps) return std::nullopt;
  return lanes::Tally<double>{
      hn::ReduceSum(wide, mid), 0, total,
      hn::ReduceSum(d, count),  0, most * (1 + rules.unit * (1 + rules.unit))};
}

}  // namespace opsieve::float_lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "core/util/simd.h"

namespace opsieve::float_lanes {

bool widen(DType dtype, const std::byte* elements, Floats& values) {
  return OPSIEVE_DISPATCH(widen_lanes)(dtype, elements, values);
}

void fill(float value, Floats& result) { OPSIEVE_DISPATCH(fill_lanes)(value, result); }

void add(const Floats& a, const Floats& b, Floats& result) {
  OPSIEVE_DISPATCH(add_lanes)(a, b, result);
}

void multiply(const Floats& a, const Floats& b, Floats& result) {
  OPSIEVE_DISPATCH(multiply_lanes)(a, b, result);
}

void negate(const Floats& x, Floats& result) { OPSIEVE_DISPATCH(negate_lanes)(x, result); }

void clamp(const Floats& x, float low, float high, Floats& result) {
  OPSIEVE_DISPATCH(clamp_lanes)(x, low, high, result);
}

void sigmoid(const Floats& x, Floats& result) { OPSIEVE_DISPATCH(sigmoid_lanes)(x, result); }

void keep(const Floats& x, const Mask& mask, Floats& result) {
  OPSIEVE_DISPATCH(keep_lanes)(x, mask, result);
}

Mask below(const Floats& x, float limit) { return OPSIEVE_DISPATCH(below_lanes)(x, limit); }

float sum_of_all(const Floats& x) { return OPSIEVE_DISPATCH(sum_of_all_lanes)(x); }

Mask rounds_to(const FloatFormat& format, const Floats& x, const Floats& actual) {
  return OPSIEVE_DISPATCH(rounds_to_lanes)(format, x, actual);
}

std::optional<lanes::Tally<double>> tally_of_products(const lanes::Rules& rules, const Floats& a,
                                                      int a_bits, const Floats& b, int b_bits) {
  if (power_of_two(a_bits + b_bits) > std::min(rules.exact_steps, 0x1p24)) return std::nullopt;
  return OPSIEVE_DISPATCH(tally_lanes)(rules, a, a_bits, b, b_bits);
}

}  // namespace opsieve::float_lanes
#endif
