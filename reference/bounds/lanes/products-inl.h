// The rule for a product, and the sigmoid.

// Highway includes this once for each of its targets.
#if defined(OPSIEVE_LANES_PRODUCTS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPSIEVE_LANES_PRODUCTS_INL_H
#undef OPSIEVE_LANES_PRODUCTS_INL_H
#else
#define OPSIEVE_LANES_PRODUCTS_INL_H
#endif

#include "reference/bounds/lanes/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opsieve::lanes::HWY_NAMESPACE {

struct Factors {
  V mid;
  V size;
  V reach;
  M has_zero;
};

template <class List>
HWY_INLINE Factors multiply(const List& factors, int64_t i) {
  Factors p{all(1), all(1), all(1), hn::MaskFalse(d)};
  for (const In& factor : factors) {
    const V size = size_at(factor, i);
    p.mid *= mid_at(factor, i);
    p.size *= size;
    p.reach *= hn::Max(size, all(1));
    p.has_zero = hn::Or(p.has_zero, size == all(0));
  }
  return p;
}

struct Grains {
  // Of the product; 0 if a factor is not exact.
  V grain;
  // The finest that some of the factors can multiply to.
  V finest;
};

template <class List>
HWY_INLINE Grains multiply_grains(const List& factors, int64_t i) {
  Grains p{all(1), all(1)};
  for (const In& factor : factors) {
    const V grain =
        hn::IfThenElseZero(radius_at(factor, i) == all(0), grain_of(size_at(factor, i)));
    p.grain *= grain;
    p.finest *= hn::Min(grain, all(1));
  }
  return p;
}

template <class List>
HWY_INLINE bool product_of(const Rules rules, const List factors, int64_t count, Out out,
                           double* reach) {
  const V roundings = all(static_cast<double>(factors.size() - 1));
  const V g = growth(rules, roundings);
  Always ordinary;
  for (int64_t i = 0; i < count; i += kWidth) {
    const Factors p = multiply(factors, i);
    const V peak = p.reach * (all(1) + g);
    V radius = (p.size - hn::Abs(p.mid) + g * p.size + roundings * all(rules.underflow) * peak) *
               all(kOwnRounding);
    // Only a product that fits the compute type can be exact, and few do by chance.
    const auto lacking = hn::BitCast(U(), p.size) & hn::Set(U(), rules.lacking_bits);
    if (any(hn::AndNot(p.has_zero, hn::RebindMask(d, lacking == hn::Zero(U()))))) {
      const Grains q = multiply_grains(factors, i);
      radius = hn::IfThenZeroElse(
          hn::And(p.size <= q.grain * all(rules.exact_steps), q.finest >= all(rules.underflow)),
          radius);
    }
    store(hn::IfThenZeroElse(p.has_zero, p.mid), out.mids, i);
    store(hn::IfThenZeroElse(p.has_zero, radius), out.radii, i);
    store(peak, reach, i);
    ordinary.note(peak <= all(rules.largest), count - i);
  }
  return ordinary.held();
}

inline bool product_lanes(const Rules& rules, std::span<const In> factors, int64_t count, Out out,
                          double* reach) {
  return unrolled(factors,
                  [&](auto list) HWY_ATTR { return product_of(rules, list, count, out, reach); });
}

inline void exact_product_lanes(const Rules& rules, std::span<const In> factors, int64_t count,
                                double* values, double* reach) {
  const V margin = all(1) + growth(rules, all(static_cast<double>(factors.size() - 1)));
  unrolled(factors, [=](const auto list) HWY_ATTR {
    for (int64_t i = 0; i < count; i += kWidth) {
      V value = all(1);
      V most = all(1);
      for (const In& factor : list) {
        value *= load(factor.mids, i);
        most *= hn::Max(hn::Abs(load(factor.mids, i)), all(1));
      }
      store(value, values, i);
      if (reach != nullptr) store(most * margin, reach, i);
    }
  });
}

struct Sigmoid {
  V value;
  V error;
};

HWY_INLINE V clipped(V x) { return hn::Min(hn::Max(x, all(-700)), all(700)); }
HWY_INLINE V exponential(V x) { return hn::Exp(d, hn::Neg(clipped(x))); }

HWY_INLINE Sigmoid sigmoid_of(const Rules& rules, V x, V its_exponential) {
  const V value = all(1) / (all(1) + its_exponential);
  // An error in the exponent's argument grows with that argument.
  const V units = all(rules.sigmoid_units) + all(2) * hn::Max(hn::Neg(clipped(x)), all(0));
  return {value, units * all(rules.unit) * value + all(rules.sigmoid_floor)};
}

inline void sigmoid_lanes(const Rules& given, In x, int64_t count, Out out) {
  const Rules rules = given;
  // The exponentials have a loop of their own, short enough for several to be under way at once.
  bool is_exact = true;
  for (int64_t i = 0; i < count; i += kWidth) {
    store(exponential(mid_at(x, i) - radius_at(x, i)), out.mids, i);
    is_exact &= !any(radius_at(x, i) != all(0));
  }
  for (int64_t i = 0; i < count && !is_exact; i += kWidth)
    store(exponential(mid_at(x, i) + radius_at(x, i)), out.radii, i);
  for (int64_t i = 0; i < count; i += kWidth) {
    const V radius = radius_at(x, i);
    const Sigmoid least = sigmoid_of(rules, mid_at(x, i) - radius, load(out.mids, i));
    const Sigmoid most =
        is_exact ? least : sigmoid_of(rules, mid_at(x, i) + radius, load(out.radii, i));
    const V low = least.value - least.error;
    const V high = most.value + most.error;
    store((high + low) * all(0.5), out.mids, i);
    store((high - low) * all(0.5 * kOwnRounding), out.radii, i);
  }
}

}  // namespace opsieve::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
