#include "core/recipe_lanes.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/recipe_lanes.cpp"
#include <hwy/foreach_target.h>
#include "core/util/simd-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace opsieve::recipe_lanes::HWY_NAMESPACE {
namespace hn = simd::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Words = hn::RebindToUnsigned<Floats>;
using Ints = hn::RebindToSigned<Floats>;

HWY_INLINE int64_t width() { return static_cast<int64_t>(hn::Lanes(Floats())); }

void hash_lanes(const uint32_t* keys, uint32_t salt, uint32_t* hashes, int64_t count) {
  const Words u;
  for (int64_t i = 0; i < count; i += width()) {
    auto x = hn::Add(hn::LoadU(u, keys + i), hn::Set(u, salt));
    x = hn::Mul(hn::Xor(x, hn::ShiftRight<16>(x)), hn::Set(u, kFirstMultiplier));
    x = hn::Mul(hn::Xor(x, hn::ShiftRight<15>(x)), hn::Set(u, kSecondMultiplier));
    hn::StoreU(hn::Xor(x, hn::ShiftRight<16>(x)), u, hashes + i);
  }
}

// The sum of a hash's four bytes is bell-shaped; 14 further bits fill the steps between sums.
void normal_lanes(const uint32_t* hashes, float deviation, float mean, float* values,
                  int64_t count) {
  constexpr int32_t kCentre = (510 << 14) + (1 << 13);
  constexpr float kToUnitDeviation = 1.0F / 2421590.0F;
  const Floats f;
  const Words u;
  const auto even_bytes = hn::Set(u, 0x00ff00ff);
  for (int64_t i = 0; i < count; i += width()) {
    const auto h = hn::LoadU(u, hashes + i);
    const auto pairs = hn::Add(hn::And(h, even_bytes), hn::And(hn::ShiftRight<8>(h), even_bytes));
    const auto sum = hn::Add(hn::And(pairs, hn::Set(u, 0xffff)), hn::ShiftRight<16>(pairs));
    const auto fine = hn::ShiftRight<18>(hn::Mul(h, hn::Set(u, kFirstMultiplier)));
    const auto whole = hn::BitCast(Ints(), hn::Or(hn::ShiftLeft<14>(sum), fine));
    const auto centred = hn::ConvertTo(f, hn::Sub(whole, hn::Set(Ints(), kCentre)));
    const auto unit = hn::Mul(centred, hn::Set(f, kToUnitDeviation));
    hn::StoreU(hn::Add(hn::Mul(unit, hn::Set(f, deviation)), hn::Set(f, mean)), f, values + i);
  }
}

// low * (1 - share) + high * share, which cannot overflow on the way.
void uniform_lanes(const uint32_t* hashes, float low, float high, float* values, int64_t count) {
  const Floats f;
  for (int64_t i = 0; i < count; i += width()) {
    const auto top = hn::BitCast(Ints(), hn::ShiftRight<8>(hn::LoadU(Words(), hashes + i)));
    const auto share = hn::Mul(hn::ConvertTo(f, top), hn::Set(f, 0x1p-24F));
    const auto value = hn::Add(hn::Mul(hn::Set(f, low), hn::Sub(hn::Set(f, 1), share)),
                               hn::Mul(hn::Set(f, high), share));
    hn::StoreU(hn::Min(hn::Max(value, hn::Set(f, low)), hn::Set(f, high)), f, values + i);
  }
}

// The casts are spelt in integers, because the processors' own treat NaN and subnormals unalike.
HWY_INLINE hn::Vec<Words> to_bf16(hn::Vec<Words> bits) {
  const Words u;
  const auto odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(u, 1));
  return hn::ShiftRight<16>(hn::Add(bits, hn::Add(odd, hn::Set(u, 0x7fff))));
}

HWY_INLINE hn::Vec<Words> to_f16(hn::Vec<Words> size) {
  const Floats f;
  const Words u;
  const auto odd = hn::And(hn::ShiftRight<13>(size), hn::Set(u, 1));
  const auto rebiased = hn::Sub(size, hn::Set(u, (127 - 15) << 23));
  const auto normal = hn::ShiftRight<13>(hn::Add(rebiased, hn::Add(odd, hn::Set(u, 0xfff))));
  // Near one half, the spacing of f32 is that of the f16 subnormals.
  const auto half = hn::Set(f, 0.5F);
  const auto subnormal =
      hn::Sub(hn::BitCast(u, hn::Add(hn::BitCast(f, size), half)), hn::BitCast(u, half));
  return hn::IfThenElse(hn::Lt(size, hn::Set(u, (127 - 14) << 23)), subnormal,
                        hn::Min(normal, hn::Set(u, 0x7c00)));
}

// `code_of` takes the bits of an f32, whose NaN is the usual one.
template <class Code, class CodeOf>
HWY_INLINE void narrow_with(const float* values, std::byte* out, int64_t count, CodeOf code_of) {
  const Words u;
  const hn::Rebind<Code, Words> codes;
  for (int64_t i = 0; i < count; i += width()) {
    const auto value = hn::LoadU(Floats(), values + i);
    const auto code = code_of(hn::IfThenElse(hn::RebindMask(u, hn::IsNaN(value)),
                                             hn::Set(u, 0x7fc00000), hn::BitCast(u, value)));
    if (HWY_LIKELY(i + width() <= count)) {
      hn::StoreU(code, codes, reinterpret_cast<Code*>(out) + i);
    } else {
      hn::StoreN(code, codes, reinterpret_cast<Code*>(out) + i, count - i);
    }
  }
}

void narrow_lanes(const float* values, DType dtype, std::byte* out, int64_t count) {
  static constexpr Words kWords;
  static constexpr hn::Rebind<uint16_t, Words> kHalves;
  if (dtype == DType::f32)
    return narrow_with<uint32_t>(values, out, count, [](auto bits) HWY_ATTR { return bits; });
  if (dtype == DType::bf16) {
    return narrow_with<uint16_t>(values, out, count, [](auto bits) HWY_ATTR {
      return hn::TruncateTo(kHalves, to_bf16(bits));
    });
  }
  narrow_with<uint16_t>(values, out, count, [](auto bits) HWY_ATTR {
    const auto size = hn::And(bits, hn::Set(kWords, 0x7fffffff));
    const auto code = hn::IfThenElse(hn::Eq(size, hn::Set(kWords, 0x7fc00000)),
                                     hn::Set(kWords, 0x7e00), to_f16(size));
    return hn::TruncateTo(kHalves, hn::Or(hn::ShiftRight<16>(hn::Xor(bits, size)), code));
  });
}

}  // namespace opsieve::recipe_lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "core/util/simd.h"

namespace opsieve::recipe_lanes {

void hash(const uint32_t* keys, uint32_t salt, uint32_t* hashes, int64_t count) {
  OPSIEVE_DISPATCH(hash_lanes)(keys, salt, hashes, count);
}

void normal(const uint32_t* hashes, float deviation, float mean, float* values, int64_t count) {
  OPSIEVE_DISPATCH(normal_lanes)(hashes, deviation, mean, values, count);
}

void uniform(const uint32_t* hashes, float low, float high, float* values, int64_t count) {
  OPSIEVE_DISPATCH(uniform_lanes)(hashes, low, high, values, count);
}

void narrow(const float* values, DType dtype, std::byte* out, int64_t count) {
  OPSIEVE_DISPATCH(narrow_lanes)(values, dtype, out, count);
}

}  // namespace opsieve::recipe_lanes
#endif
