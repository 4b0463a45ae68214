#pragma once

#include <initializer_list>
#include <span>
#include <vector>

#include "core/tensor.h"
#include "reference/bounds/bounded.h"
#include "reference/bounds/lanes.h"
#include "reference/bounds/profile.h"

namespace opsieve {

// Lets a list of operands hold temporaries without copying them.
struct Operand {
  Operand(const Bounded& value) : block(&value) {}  // NOLINT(google-explicit-constructor)
  const Bounded* block;
};
// A view of a list, which must outlive it, as a call's argument does.
struct Operands : std::span<const Operand> {
  // NOLINTBEGIN(google-explicit-constructor)
  Operands(std::initializer_list<Operand> list) : span(list.begin(), list.size()) {}
  Operands(const std::vector<Operand>& list) : span(list) {}
  // NOLINTEND(google-explicit-constructor)
};
inline constexpr size_t kMostOperands = 16;

// One term of a sum in each lane.
struct Term {
  Bounded value;
  // As in lanes::Tally. It has none if it is its own one factor.
  Lanes reach{nullptr};
  int factors = 1;
};
// Adding this many terms at once saves most of the trips to their tally.
inline constexpr size_t kTermsAtOnce = 8;

// The terms of one sum in each lane, gathered but not yet bounded.
class Terms {
 public:
  explicit Terms(int64_t size);

  int64_t size() const { return size_; }
  lanes::Tally<double> operator[](int64_t lane) const;
  Flags flags(int64_t lane) const { return flags_.empty() ? 0 : flags_[lane]; }
  int factors() const { return factors_; }
  // Joins more terms to one lane's.
  void merge(int64_t lane, const lanes::Tally<double>& more, Flags flags, int factors);
  // Joins the terms of every lane of `others` to one lane's.
  void merge(int64_t lane, const Terms& others);
  // A kernel may take common factors out of these `count` terms. What is left may then overflow,
  // and an infinite factor no longer meets each term on its own.
  void allow_factoring(const Profile& profile, int64_t count);
  // A kernel may divide one lane's `length` terms by their number as it goes, as Welford's method
  // does. That rounds at every term, even where their sum is exact.
  void allow_running_mean(const Profile& profile, int64_t lane, int64_t length);

 private:
  friend class Arithmetic;

  struct Unwritten {};
  Terms(int64_t size, Unwritten) : size_(size) {}

  lanes::Tally<double*> arrays() const;
  void note_flags(const Bounded& term);

  int64_t size_;
  lanes::Tally<Lanes> tally_;
  std::vector<Flags> flags_;
  // The most factors that a term has.
  int factors_ = 1;
};

// The primitives that formulas are written in. Each gives every result that a correct kernel can
// reach under the profile. Sums and products are n-ary, so one bound covers every order and
// grouping of their operands, with or without fused multiply-add. A formula's own grouping binds.
class Arithmetic {
 public:
  explicit Arithmetic(const Profile& profile) : profile_(profile), rules_(profile) {}

  const Profile& profile() const { return profile_; }

  // Inputs are exact, unless their dtype is wider than the compute type.
  Bounded load(const Tensor& view, Span span) const;
  // The same number in every lane, as the compute type may hold it.
  Bounded constant(double value) const;
  Number held(double value) const;
  bool holds_every(DType dtype) const;

  Bounded sum(Operands terms) const;
  Bounded product(Operands factors) const;
  Bounded sigmoid(const Bounded& x) const;
  Bounded rsqrt(const Bounded& x) const;

  // The product of the factors.
  Term term(Operands factors) const;
  // In `size` lanes. These two take up to kTermsAtOnce.
  Terms terms(int64_t size, std::span<const Term> first) const;
  void add_all(Terms& terms, std::span<const Term> more) const;
  // Adds the product of the factors as one more term of each lane.
  void add(Terms& terms, Operands factors) const;
  Bounded total(const Terms& terms) const;
  // The scales may be applied to each term or to the sum.
  Bounded total(const Terms& terms, Operands scales) const;

 private:
  Bounded product(Operands factors, double* reach) const;
  // Empty unless the product is certain to be exact.
  std::optional<Exactness> exactness_of_product(Operands factors) const;
  bool is_plain_term(const Bounded& term) const;
  void add_all(Terms& terms, std::span<const Term> more, bool is_new) const;

  Profile profile_;
  lanes::Rules rules_;
};

// These round nothing.

Bounded negative(const Bounded& x);
// Lane i of the result is lane (span.begin + i) / times of x.
Bounded repeat_lanes(const Bounded& x, int64_t times, Span span);
// Keeps NaN.
Bounded clamp(const Bounded& x, double low, double high);
// Of inputs. NaN is neither below nor above anything.
Mask below(const Bounded& x, double limit);
Mask above(const Bounded& x, double limit);
// Zero outside the mask. A kernel may select or multiply, so a masked infinity or NaN may be NaN.
Bounded masked(Bounded x, const Mask& keep);

// A block of any view's values.
void read_block(const Tensor& view, Span span, double* values);

}  // namespace opsieve
