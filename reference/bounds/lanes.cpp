#include "reference/bounds/lanes.h"

#include <bit>
#include <limits>

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reference/bounds/lanes.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include <hwy/contrib/math/math-inl.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace opsieve::lanes::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Vectors of a fixed size, so that they can be members and have operators.
using D = hn::CappedTag<double, 8>;
using U = hn::RebindToUnsigned<D>;
using V = hn::Vec<D>;
using M = hn::Mask<D>;
constexpr D d;
constexpr auto kWidth = static_cast<int64_t>(hn::MaxLanes(d));

// The rules themselves are computed in f64, which is 2^29 times finer than f32. Widening each
// radius by this pays for that rounding, in sums of up to 2^32 terms.
constexpr double kOwnRounding = 1 + 0x1p-20;

HWY_INLINE V all(double value) { return hn::Set(d, value); }
HWY_INLINE V load(const double* values, int64_t i) { return hn::LoadU(d, values + i); }
HWY_INLINE void store(V value, double* values, int64_t i) { hn::StoreU(value, d, values + i); }

// Among the first `lanes` lanes; those after them hold leftovers.
HWY_INLINE bool holds(M mask, int64_t lanes) {
  if (lanes >= kWidth) return hn::AllTrue(d, mask);
  return hn::AllFalse(d, hn::AndNot(mask, hn::FirstN(d, lanes)));
}

// As Profile::growth.
HWY_INLINE V growth(const Rules& rules, V operations) {
  const V x = operations * all(rules.unit);
  const V small = x + x * x * (all(0.5) + x * all(0.22));
  if (HWY_LIKELY(hn::AllFalse(d, x > all(1)))) return small;
  return hn::IfThenElse(x > all(1), hn::CallExp(d, hn::Min(x, all(700))) - all(1), small);
}

// The lowest set bit of a magnitude. Every power of two divides zero.
HWY_INLINE V grain_of(V size) {
  const auto bits = hn::BitCast(U(), size);
  const V without_lowest = hn::BitCast(d, bits & (bits - hn::Set(U(), 1)));
  const M is_power_of_two = hn::And(size, hn::Inf(d)) == size;
  return hn::IfThenElse(size == all(0), hn::Inf(d),
                        hn::IfThenElse(is_power_of_two, size, size - without_lowest));
}

struct Term {
  V mid;
  V radius;
  V size;
  V grain;
};

HWY_INLINE Term term_at(const In& in, int64_t i) {
  const V mid = load(in.mids, i & in.lane_mask);
  const V radius = load(in.radii, i & in.lane_mask);
  const V size = hn::Abs(mid) + radius;
  return {mid, radius, size, hn::IfThenElseZero(radius == all(0), grain_of(size))};
}

HWY_INLINE void add_term(Tally<V>& tally, const Term& term) {
  tally.mid += term.mid;
  tally.radius += term.radius;
  tally.size += term.size;
  tally.count += hn::IfThenZeroElse(term.size == all(0), all(1));
  tally.grain = hn::Min(tally.grain, term.grain);
}

HWY_INLINE Tally<V> tally_at(const Tally<double*>& t, int64_t i) {
  return {load(t.mid, i),   load(t.radius, i), load(t.size, i),
          load(t.count, i), load(t.grain, i),  load(t.reach, i)};
}

// Stores the bound of a sum in any order, and says which lanes cannot overflow.
HWY_INLINE M store_sum(const Rules& rules, const Tally<V>& tally, Out out, int64_t i) {
  const V g = growth(rules, hn::Max(tally.count - all(1), all(0)));
  // Two terms have one order, and so one rounding of the result itself.
  const V rounding = hn::IfThenElse(
      tally.count == all(2), all(rules.unit) * (hn::Abs(tally.mid) + tally.radius), g * tally.size);
  const V radius = (tally.radius + rounding + tally.count * all(rules.flush)) * all(kOwnRounding);
  const M exact = hn::And(tally.size <= tally.grain * all(rules.exact_steps),
                          tally.grain >= all(rules.underflow));
  store(tally.mid, out.mids, i);
  store(hn::IfThenZeroElse(exact, radius), out.radii, i);
  return tally.size * (all(1) + g) < all(rules.largest / 2);
}

struct Factors {
  V mid;
  V size;
  V reach;
  V grain;
  // The finest grain that some of the factors can multiply to.
  V finest;
  M has_zero;
};

HWY_INLINE Factors multiply(std::span<const In> factors, int64_t i) {
  Factors p{all(1), all(1), all(1), all(1), all(1), hn::MaskFalse(d)};
  for (const In& factor : factors) {
    const Term f = term_at(factor, i);
    p.mid *= f.mid;
    p.size *= f.size;
    p.reach *= hn::Max(f.size, all(1));
    p.grain *= f.grain;
    p.finest *= hn::Min(f.grain, all(1));
    p.has_zero = hn::Or(p.has_zero, f.size == all(0));
  }
  return p;
}

bool sum_lanes(const Rules& rules, std::span<const In> terms, int64_t count, Out out) {
  bool ordinary = true;
  for (int64_t i = 0; i < count; i += kWidth) {
    Tally<V> tally{all(0), all(0), all(0), all(0), hn::Inf(d), all(1)};
    for (const In& term : terms) add_term(tally, term_at(term, i));
    ordinary &= holds(store_sum(rules, tally, out, i), count - i);
  }
  return ordinary;
}

bool product_lanes(const Rules& rules, std::span<const In> factors, int64_t count, Out out,
                   double* reach) {
  const V roundings = all(static_cast<double>(factors.size() - 1));
  const V g = growth(rules, roundings);
  bool ordinary = true;
  for (int64_t i = 0; i < count; i += kWidth) {
    const Factors p = multiply(factors, i);
    const V peak = p.reach * (all(1) + g);
    const V radius =
        (p.size - hn::Abs(p.mid) + g * p.size + roundings * all(rules.underflow) * peak) *
        all(kOwnRounding);
    const M exact =
        hn::And(p.size <= p.grain * all(rules.exact_steps), p.finest >= all(rules.underflow));
    store(hn::IfThenZeroElse(p.has_zero, p.mid), out.mids, i);
    store(hn::IfThenZeroElse(hn::Or(exact, p.has_zero), radius), out.radii, i);
    store(peak, reach, i);
    ordinary &= holds(peak <= all(rules.largest), count - i);
  }
  return ordinary;
}

void add_terms_lanes(In terms, const double* reach, int64_t count, const Tally<double*>& tally) {
  for (int64_t i = 0; i < count; i += kWidth) {
    Tally<V> t = tally_at(tally, i);
    const Term term = term_at(terms, i);
    add_term(t, term);
    store(t.mid, tally.mid, i);
    store(t.radius, tally.radius, i);
    store(t.size, tally.size, i);
    store(t.count, tally.count, i);
    store(t.grain, tally.grain, i);
    store(hn::Max(t.reach, reach != nullptr ? load(reach, i) : term.size), tally.reach, i);
  }
}

bool total_lanes(const Rules& rules, const Tally<double*>& tally, int64_t count, Out out) {
  bool ordinary = true;
  for (int64_t i = 0; i < count; i += kWidth) {
    ordinary &= holds(store_sum(rules, tally_at(tally, i), out, i), count - i);
  }
  return ordinary;
}

// Bounds the sum of the terms with the scales among their factors. No scaled term counts as exact
// on its own, so the bound also covers scaling the sum, or parts of it, afterwards.
bool scaled_total_lanes(const Rules& rules, const Tally<double*>& tally, int factors,
                        std::span<const In> scales, int64_t count, Out out, double* peak) {
  const V scalings = all(static_cast<double>(scales.size()));
  const V roundings = scalings + all(factors + 1);
  // A product that is exact alone need not be with a scale between its factors.
  const V g = growth(rules, scalings + all(scales.empty() ? 0 : factors - 1));
  bool ordinary = true;
  for (int64_t i = 0; i < count; i += kWidth) {
    const Tally<V> t = tally_at(tally, i);
    const Factors s = multiply(scales, i);
    const V underflow = t.count * roundings * all(rules.underflow) * t.reach * s.reach;
    const V size = t.size * s.size * (all(1) + g) + underflow;
    const V radius = size - (t.size - t.radius) * hn::Abs(s.mid);
    store_sum(rules, {t.mid * s.mid, radius, size, t.count, all(0), t.reach}, out, i);

    const M is_zero = hn::Or(s.has_zero, t.count == all(0));
    const M exact = hn::And(t.size * s.size <= t.grain * s.grain * all(rules.exact_steps),
                            hn::Min(t.grain, all(1)) * s.finest >= t.reach * all(rules.underflow));
    store(hn::IfThenZeroElse(is_zero, load(out.mids, i)), out.mids, i);
    store(hn::IfThenZeroElse(hn::Or(exact, is_zero), load(out.radii, i)), out.radii, i);
    const V most =
        hn::Max(t.reach, t.size) * s.reach * (all(1) + growth(rules, t.count + roundings));
    store(most, peak, i);
    ordinary &= holds(most <= all(rules.largest), count - i);
  }
  return ordinary;
}

// One end of the interval: the sigmoid of `x`, moved by its error in `direction`.
HWY_INLINE V sigmoid_end(const Rules& rules, V x, double direction) {
  x = hn::Min(hn::Max(x, all(-700)), all(700));
  const V value = all(1) / (all(1) + hn::Exp(d, hn::Neg(x)));
  // An error in the exponent's argument grows with that argument.
  const V units = all(rules.sigmoid_units) + all(2) * hn::Max(hn::Neg(x), all(0));
  return value + all(direction) * (units * all(rules.unit) * value + all(rules.sigmoid_floor));
}

void sigmoid_lanes(const Rules& rules, In x, int64_t count, Out out) {
  for (int64_t i = 0; i < count; i += kWidth) {
    const Term t = term_at(x, i);
    const V low = sigmoid_end(rules, t.mid - t.radius, -1);
    const V high = sigmoid_end(rules, t.mid + t.radius, 1);
    store((high + low) * all(0.5), out.mids, i);
    store((high - low) * all(0.5 * kOwnRounding), out.radii, i);
  }
}

template <class Element, class Widen>
HWY_INLINE bool widen_with(const std::byte* elements, int64_t count, double* values, double largest,
                           Widen widen_vector) {
  const hn::Rebind<Element, D> narrow;
  bool finite = true;
  for (int64_t i = 0; i < count; i += kWidth) {
    const V value =
        widen_vector(hn::LoadN(narrow, reinterpret_cast<const Element*>(elements) + i, count - i));
    store(value, values, i);
    finite &= hn::AllTrue(d, hn::Abs(value) <= all(largest));
  }
  return finite;
}

bool widen_lanes(DType dtype, const std::byte* elements, int64_t count, double* values) {
  static constexpr hn::Rebind<float, D> kFloats;
  static constexpr hn::Rebind<uint32_t, D> kWords;
  const double largest = highest_of(dtype);
  switch (dtype) {
    case DType::f32:
      return widen_with<float>(elements, count, values, largest,
                               [](auto v) HWY_ATTR { return hn::PromoteTo(d, v); });
    case DType::bf16:
      return widen_with<uint16_t>(elements, count, values, largest, [](auto v) HWY_ATTR {
        return hn::PromoteTo(d, hn::BitCast(kFloats, hn::ShiftLeft<16>(hn::PromoteTo(kWords, v))));
      });
    case DType::f16:
      // Its bits, moved to where f32 has them, give the value times 2^-112.
      return widen_with<uint16_t>(elements, count, values, largest, [](auto v) HWY_ATTR {
        const auto word = hn::PromoteTo(kWords, v);
        const auto sign = word & hn::Set(kWords, 0x8000);
        const auto bits = hn::ShiftLeft<16>(sign) | hn::ShiftLeft<13>(word ^ sign);
        return hn::PromoteTo(d, hn::BitCast(kFloats, bits)) * all(0x1p112);
      });
    default:
      return widen_with<int8_t>(elements, count, values, 128, [](auto v) HWY_ATTR {
        return hn::PromoteTo(d, hn::PromoteTo(hn::Rebind<int32_t, D>(), v));
      });
  }
}

// Two vectors at a time hide the latency of the additions.
constexpr int64_t kDotStep = 2 * kWidth;

RowFacts survey_lanes(double* row, int64_t count) {
  for (int64_t i = count; i % kDotStep != 0; ++i) row[i] = 0;
  RowFacts facts{};
  V largest = all(0);
  V grain = hn::Inf(d);
  for (int64_t i = 0; i < count; i += kWidth) {
    const V size = hn::Abs(load(row, i));
    largest = hn::Max(largest, size);
    grain = hn::Min(grain, grain_of(size));
    facts.nonzero[i / 64] |= hn::BitsFromMask(d, size != all(0)) << (i % 64);
  }
  facts.largest = hn::ReduceMax(d, largest);
  facts.grain = hn::ReduceMin(d, grain);
  return facts;
}

Dot dot_lanes(const double* a, const RowFacts& a_facts, const double* b, const RowFacts& b_facts,
              int64_t count) {
  V even_sum = all(0);
  V odd_sum = all(0);
  V even_size = all(0);
  V odd_size = all(0);
  for (int64_t i = 0; i < count; i += kDotStep) {
    const V even = load(a, i) * load(b, i);
    const V odd = load(a, i + kWidth) * load(b, i + kWidth);
    even_sum += even;
    odd_sum += odd;
    even_size += hn::Abs(even);
    odd_size += hn::Abs(odd);
  }
  int64_t terms = 0;
  for (int64_t word = 0; word * 64 < count; ++word) {
    terms += std::popcount(a_facts.nonzero[word] & b_facts.nonzero[word]);
  }
  return {hn::ReduceSum(d, even_sum + odd_sum), hn::ReduceSum(d, even_size + odd_size), terms};
}

struct Caster {
  V smallest_normal;
  V relative_spacing;
  V largest;

  HWY_INLINE V spacing(V x) const {
    return hn::Max(hn::And(x, hn::Inf(d)), smallest_normal) * relative_spacing;
  }

  // Adding and taking away a large number rounds to that number's spacing, with ties to even.
  HWY_INLINE V round(V x) const {
    const V shift = spacing(x) * all(0x1.8p52);
    const V rounded = (x + shift) - shift;
    return hn::IfThenElse(hn::Abs(rounded) > largest, hn::CopySignToAbs(hn::Inf(d), x), rounded);
  }
};

Agreement compare_lanes(const FloatFormat& format, Ties ties, In expected, const double* actual,
                        int64_t count) {
  const Caster cast{all(format.smallest_normal()), all(2 * format.unit_roundoff()),
                    all(format.largest)};
  // Moving an end by one place of f64 decides a tie and nothing else.
  const V outward = all(ties == Ties::either_way ? 0x1p-52 : 0);
  const V away = all(ties == Ties::away_from_zero ? 1 + 0x1p-52 : 1);
  Agreement agreement{true, 0};
  for (int64_t i = 0; i < count; i += kWidth) {
    const V mid = load(expected.mids, i & expected.lane_mask);
    const V radius = load(expected.radii, i & expected.lane_mask);
    const V low = cast.round((mid - radius) * away - hn::Abs(mid - radius) * outward);
    const V high = cast.round((mid + radius) * away + hn::Abs(mid + radius) * outward);
    const V value = load(actual, i);
    agreement.all_allowed &= holds(hn::And(low <= value, value <= high), count - i);
    const M sharp =
        hn::Or(low == high, high - low <= cast.spacing(hn::Min(hn::Abs(low), hn::Abs(high))));
    agreement.sharp += static_cast<int64_t>(
        hn::CountTrue(d, hn::And(sharp, hn::FirstN(d, HWY_MIN(count - i, kWidth)))));
  }
  return agreement;
}

}  // namespace opsieve::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opsieve::lanes {

HWY_EXPORT(widen_lanes);
HWY_EXPORT(sum_lanes);
HWY_EXPORT(product_lanes);
HWY_EXPORT(sigmoid_lanes);
HWY_EXPORT(add_terms_lanes);
HWY_EXPORT(total_lanes);
HWY_EXPORT(scaled_total_lanes);
HWY_EXPORT(survey_lanes);
HWY_EXPORT(dot_lanes);
HWY_EXPORT(compare_lanes);

Rules::Rules(const Profile& profile)
    : unit(profile.unit()),
      exact_steps(1 / profile.compute.unit_roundoff()),
      underflow(profile.underflow()),
      flush(profile.flushes_subnormals ? profile.underflow() : 0),
      largest(profile.compute.largest),
      sigmoid_units(profile.accuracy.sigmoid),
      sigmoid_floor(profile.compute.smallest_normal() + (profile.sigmoid_by_tanh ? 2 * unit : 0)) {}

bool widen(DType dtype, const std::byte* elements, int64_t count, double* values) {
  return HWY_DYNAMIC_DISPATCH(widen_lanes)(dtype, elements, count, values);
}

bool sum(const Rules& rules, std::span<const In> terms, int64_t count, Out out) {
  return HWY_DYNAMIC_DISPATCH(sum_lanes)(rules, terms, count, out);
}

bool product(const Rules& rules, std::span<const In> factors, int64_t count, Out out,
             double* reach) {
  return HWY_DYNAMIC_DISPATCH(product_lanes)(rules, factors, count, out, reach);
}

void sigmoid(const Rules& rules, In x, int64_t count, Out out) {
  HWY_DYNAMIC_DISPATCH(sigmoid_lanes)(rules, x, count, out);
}

void add_terms(In terms, const double* reach, int64_t count, const Tally<double*>& tally) {
  HWY_DYNAMIC_DISPATCH(add_terms_lanes)(terms, reach, count, tally);
}

bool total(const Rules& rules, const Tally<double*>& tally, int64_t count, Out out) {
  return HWY_DYNAMIC_DISPATCH(total_lanes)(rules, tally, count, out);
}

bool scaled_total(const Rules& rules, const Tally<double*>& tally, int factors,
                  std::span<const In> scales, int64_t count, Out out, double* peak) {
  return HWY_DYNAMIC_DISPATCH(scaled_total_lanes)(rules, tally, factors, scales, count, out, peak);
}

RowFacts survey(double* row, int64_t count) {
  return HWY_DYNAMIC_DISPATCH(survey_lanes)(row, count);
}

Dot dot(const double* a, const RowFacts& a_facts, const double* b, const RowFacts& b_facts,
        int64_t count) {
  return HWY_DYNAMIC_DISPATCH(dot_lanes)(a, a_facts, b, b_facts, count);
}

Agreement compare(const FloatFormat& format, Ties ties, In expected, const double* actual,
                  int64_t count) {
  return HWY_DYNAMIC_DISPATCH(compare_lanes)(format, ties, expected, actual, count);
}

}  // namespace opsieve::lanes
#endif
