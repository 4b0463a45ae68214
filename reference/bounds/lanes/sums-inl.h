// The rule for a sum in any order, with or without scales.

// Highway includes this once for each of its targets.
#if defined(OPSIEVE_LANES_SUMS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPSIEVE_LANES_SUMS_INL_H
#undef OPSIEVE_LANES_SUMS_INL_H
#else
#define OPSIEVE_LANES_SUMS_INL_H
#endif

#include <algorithm>

#include "reference/bounds/lanes/products-inl.h"
#include "reference/bounds/lanes/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opsieve::lanes::HWY_NAMESPACE {

HWY_INLINE Tally<V> no_terms() { return {all(0), all(0), all(0), all(0), hn::Inf(d), all(1)}; }

HWY_INLINE Tally<V> tally_at(const Tally<double*>& t, int64_t i) {
  return {load(t.mid, i),   load(t.radius, i), load(t.size, i),
          load(t.count, i), load(t.grain, i),  load(t.reach, i)};
}

// All but its grain and its reach.
HWY_INLINE void add_term(Tally<V>& tally, V mid, V size) {
  tally.mid += mid;
  tally.size += size;
  tally.count += hn::IfThenZeroElse(size == all(0), all(1));
}

// Of a sum that is not exact. `g` is the growth of its additions.
HWY_INLINE V radius_of_sum(const Rules& rules, const Tally<V>& tally, V g) {
  // Two terms have one order, and so one rounding of the result itself.
  const V rounding = hn::IfThenElse(
      tally.count == all(2), all(rules.unit) * (hn::Abs(tally.mid) + tally.radius), g * tally.size);
  return (tally.radius + rounding + tally.count * all(rules.flush)) * all(kOwnRounding);
}

HWY_INLINE V growth_of_sum(const Rules& rules, const Tally<V>& tally) {
  return growth(rules, hn::Max(tally.count - all(1), all(0)));
}

HWY_INLINE M cannot_overflow(const Rules& rules, V size, V g) {
  return size * (all(1) + g) < all(rules.largest / 2);
}

// A sum of this size is exact if its terms are multiples of some power of two. Adding the result
// to a term and taking it away again rounds the term to such a multiple.
HWY_INLINE V shift_for(const Rules& rules, V size) {
  const auto raised = hn::BitCast(U(), size) + hn::Set(U(), (uint64_t{1} << 52) - 1);
  const V ceiling = hn::And(hn::BitCast(d, raised), hn::Inf(d));
  return hn::Max(ceiling * all(0x1.8p52 / rules.exact_steps), all(0x1.8p52 * rules.underflow));
}

HWY_INLINE M is_kept_by(V shift, V term) { return (term + shift) - shift == term; }

template <class List>
HWY_INLINE bool sum_of(const Rules rules, const List terms, int64_t count, Out out) {
  const bool is_pair = terms.size() == 2;
  const V most_growth = growth(rules, all(static_cast<double>(terms.size())));
  Always ordinary;
  for (int64_t i = 0; i < count; i += kWidth) {
    Tally<V> tally = no_terms();
    for (const In& term : terms) {
      add_term(tally, mid_at(term, i), size_at(term, i));
      tally.radius += radius_at(term, i);
    }
    V radius = radius_of_sum(rules, tally, is_pair ? all(0) : growth_of_sum(rules, tally));
    if (M exact = tally.radius == all(0); any(exact)) {
      const V shift = shift_for(rules, tally.size);
      for (const In& term : terms) exact = hn::And(exact, is_kept_by(shift, mid_at(term, i)));
      radius = hn::IfThenZeroElse(exact, radius);
    }
    store(tally.mid, out.mids, i);
    store(radius, out.radii, i);
    ordinary.note(cannot_overflow(rules, tally.size, most_growth), count - i);
  }
  return ordinary.held();
}

inline bool sum_lanes(const Rules& rules, std::span<const In> terms, int64_t count, Out out) {
  return unrolled(terms, [&](auto list) HWY_ATTR { return sum_of(rules, list, count, out); });
}

// With a zero among them, such a sum is exact. So one that is not has two terms.
inline void sum_of_exact_lanes(const Rules& given, const double* a, const double* b, int64_t count,
                               Out out) {
  const Rules rules = given;
  for (int64_t i = 0; i < count; i += kWidth) {
    const V x = load(a, i);
    const V y = load(b, i);
    const V shift = shift_for(rules, hn::Abs(x) + hn::Abs(y));
    const V radius = (all(rules.unit) * hn::Abs(x + y) + all(2 * rules.flush)) * all(kOwnRounding);
    store(x + y, out.mids, i);
    store(hn::IfThenZeroElse(hn::And(is_kept_by(shift, x), is_kept_by(shift, y)), radius),
          out.radii, i);
  }
}

// kArePlain: the terms are exact, and each is its own one factor.
template <bool kArePlain>
HWY_INLINE void add_to_tally(double exact_steps, std::span<const Addend> terms, int64_t count,
                             const Tally<double*> tally, bool is_new) {
  for (int64_t i = 0; i < count; i += kWidth) {
    Tally<V> t = is_new ? no_terms() : tally_at(tally, i);
    for (const Addend& term : terms) {
      const V mid = kArePlain ? load(term.values.mids, i) : mid_at(term.values, i);
      const V size = kArePlain ? hn::Abs(mid) : size_at(term.values, i);
      add_term(t, mid, size);
      if (!kArePlain) t.radius += radius_at(term.values, i);
      t.reach = hn::Max(t.reach, kArePlain || term.reach == nullptr ? size : load(term.reach, i));
    }
    // More terms never make a sum exact again, so a grain that is too fine is not followed further.
    const M may_be_exact = hn::And(t.radius == all(0), t.size <= t.grain * all(exact_steps));
    if (any(may_be_exact)) {
      for (const Addend& term : terms) {
        const V mid = kArePlain ? load(term.values.mids, i) : mid_at(term.values, i);
        t.grain = hn::Min(t.grain, grain_of(hn::Abs(mid)));
      }
    }
    store(t.mid, tally.mid, i);
    store(t.radius, tally.radius, i);
    store(t.size, tally.size, i);
    store(t.count, tally.count, i);
    store(hn::IfThenElseZero(may_be_exact, t.grain), tally.grain, i);
    store(t.reach, tally.reach, i);
  }
}

inline void add_terms_lanes(const Rules& rules, std::span<const Addend> terms, int64_t count,
                            const Tally<double*>& tally, bool is_new) {
  const auto is_plain = [](const Addend& term) {
    return term.values.radii == kNoRadii.data() && term.reach == nullptr;
  };
  if (std::all_of(terms.begin(), terms.end(), is_plain))
    return add_to_tally<true>(rules.exact_steps, terms, count, tally, is_new);
  add_to_tally<false>(rules.exact_steps, terms, count, tally, is_new);
}

inline Tally<double> fold_lanes(const Tally<double*>& tally, int64_t count) {
  Tally<V> sum = no_terms();
  for (int64_t i = 0; i < count; i += kWidth) {
    const M counts = hn::FirstN(d, HWY_MIN(count - i, kWidth));
    const Tally<V> t = tally_at(tally, i);
    sum.mid += hn::IfThenElseZero(counts, t.mid);
    sum.radius += hn::IfThenElseZero(counts, t.radius);
    sum.size += hn::IfThenElseZero(counts, t.size);
    sum.count += hn::IfThenElseZero(counts, t.count);
    sum.grain = hn::Min(sum.grain, hn::IfThenElse(counts, t.grain, sum.grain));
    sum.reach = hn::Max(sum.reach, hn::IfThenElseZero(counts, t.reach));
  }
  return {hn::ReduceSum(d, sum.mid),   hn::ReduceSum(d, sum.radius), hn::ReduceSum(d, sum.size),
          hn::ReduceSum(d, sum.count), hn::ReduceMin(d, sum.grain),  hn::ReduceMax(d, sum.reach)};
}

inline bool total_lanes(const Rules& given, const Tally<double*>& arrays, int64_t count, Out out) {
  const Rules rules = given;
  const Tally<double*> tally = arrays;
  Always ordinary;
  for (int64_t i = 0; i < count; i += kWidth) {
    const Tally<V> t = tally_at(tally, i);
    const V g = growth_of_sum(rules, t);
    const M exact =
        hn::And(t.size <= t.grain * all(rules.exact_steps), t.grain >= all(rules.underflow));
    store(t.mid, out.mids, i);
    store(hn::IfThenZeroElse(exact, radius_of_sum(rules, t, g)), out.radii, i);
    ordinary.note(cannot_overflow(rules, t.size, g), count - i);
  }
  return ordinary.held();
}

// Bounds the sum of the terms with the scales among their factors. No scaled term counts as exact
// on its own, so the bound also covers scaling the sum, or parts of it, afterwards.
template <class List>
HWY_INLINE bool scaled_total_of(const Rules rules, const Tally<double*> tally, int factors,
                                const List scales, int64_t count, Out out, double* peak) {
  const V scalings = all(static_cast<double>(scales.size()));
  const V roundings = scalings + all(factors + 1);
  // A product that is exact alone need not be with a scale between its factors.
  const V g = growth(rules, scalings + all(scales.empty() ? 0 : factors - 1));
  Always ordinary;
  for (int64_t i = 0; i < count; i += kWidth) {
    const Tally<V> t = tally_at(tally, i);
    const Factors s = multiply(scales, i);
    const V underflow = t.count * roundings * all(rules.underflow) * t.reach * s.reach;
    const V size = t.size * s.size * (all(1) + g) + underflow;
    const Tally<V> scaled{t.mid * s.mid, size - (t.size - t.radius) * hn::Abs(s.mid), size,
                          t.count};
    V radius = radius_of_sum(rules, scaled, growth_of_sum(rules, t));

    const M is_zero = hn::Or(s.has_zero, t.count == all(0));
    if (any(hn::AndNot(is_zero, t.grain > all(0)))) {
      const Grains q = multiply_grains(scales, i);
      const M exact =
          hn::And(t.size * s.size <= t.grain * q.grain * all(rules.exact_steps),
                  hn::Min(t.grain, all(1)) * q.finest >= t.reach * all(rules.underflow));
      radius = hn::IfThenZeroElse(exact, radius);
    }
    store(hn::IfThenZeroElse(is_zero, scaled.mid), out.mids, i);
    store(hn::IfThenZeroElse(is_zero, radius), out.radii, i);
    const V most =
        hn::Max(t.reach, t.size) * s.reach * (all(1) + growth(rules, t.count + roundings));
    store(most, peak, i);
    ordinary.note(most <= all(rules.largest), count - i);
  }
  return ordinary.held();
}

inline bool scaled_total_lanes(const Rules& rules, const Tally<double*>& tally, int factors,
                               std::span<const In> scales, int64_t count, Out out, double* peak) {
  return unrolled(scales, [&](auto list) HWY_ATTR {
    return scaled_total_of(rules, tally, factors, list, count, out, peak);
  });
}

}  // namespace opsieve::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
