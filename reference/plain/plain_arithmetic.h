#pragma once

#include <functional>
#include <initializer_list>
#include <span>

#include "core/tensor.h"
#include "reference/bounds/arithmetic.h"
#include "reference/plain/floats.h"

namespace opsieve {

// The primitives of Arithmetic, for one evaluation in f32 that a correct kernel could have made.
// Its results lie inside their intervals, and cost a small part of them. NaN stands for "unknown".
class PlainArithmetic {
 public:
  struct Operand {
    Operand(const Floats& value) : block(&value) {}  // NOLINT(google-explicit-constructor)
    const Floats* block;
  };
  using Operands = std::initializer_list<Operand>;

  // Whether this evaluation, and a final cast with ties to even, are legal and likely.
  static bool suits(const Profile& profile);

  Floats load(const Tensor& view, Span span) const;
  Floats constant(double value) const;

  Floats sum(Operands terms) const;
  Floats product(Operands factors) const;
  Floats sigmoid(const Floats& x) const;

  // A sum is added up as its terms come.
  Floats term(Operands factors) const;
  Floats terms(int64_t size, std::span<const Floats> all) const;
  Floats total(const Floats& terms, Operands scales = {}) const;
};

Floats negative(const Floats& x);
Floats repeat_lanes(const Floats& x, int64_t times, Span span);
// The limits are values of f32.
Floats clamp(const Floats& x, double low, double high);
Mask below(const Floats& x, double limit);
Mask above(const Floats& x, double limit);
Floats masked(const Floats& x, const Mask& keep);

// Of a block of each view.
Floats product_of(const PlainArithmetic& f, std::span<const Tensor> factors, Span span);
// As those of reductions.h.
Floats terms_of_each(const PlainArithmetic& f, int64_t size, int64_t count,
                     const std::function<Floats(int64_t)>& term_at);
Floats terms_along_rows(const PlainArithmetic& f, std::initializer_list<Tensor> factors, Span rows);

// A value that is worked out once, and that later blocks read in either arithmetic.
class SharedValue {
 public:
  // It is formula(f, x).
  template <class Formula>
  SharedValue(const Arithmetic& f, const Bounded& x, Formula formula)
      : bounds_(formula(f, x)), plain_(formula(PlainArithmetic(), value_inside(x))) {}

  const Bounded& in(const Arithmetic&) const { return bounds_; }
  const Floats& in(const PlainArithmetic&) const { return plain_; }

 private:
  static Floats value_inside(const Bounded& x);

  Bounded bounds_;
  Floats plain_;
};

}  // namespace opsieve
