#pragma once

#include <array>

#include "reference/bounds/bounded.h"
#include "reference/bounds/profile.h"

// A midpoint and a radius lose what is known of a sign: rounding takes a sum of squares below zero,
// and then its root may be NaN. The tape wins that back from the signs of the operands.
namespace opsieve::traced {

struct Signs {
  bool may_be_positive = true;
  bool may_be_negative = false;

  static Signs of(const Number& number);
  Signs times(const Signs& other) const;
  // The number without its values of a sign that is ruled out. Zero and NaN stay.
  Number restrict(const Number& number) const;
};

// The positive terms of a sum, and its negative ones.
class SignedTerms {
 public:
  void add(const Number& term, const Profile& profile);
  void add(const SignedTerms& more, bool is_negated);
  // Results that some way of adding gives, whatever the signs.
  void allow(Flags flags) { allowed_ |= flags; }

  // The non-finite results that `count` such terms can add up to.
  Flags non_finite(const Profile& profile, double count) const;
  Signs signs() const { return {sides_[0].greatest > 0, sides_[1].greatest > 0}; }

 private:
  struct Side {
    // Infinite if a term may be.
    double greatest = 0;
    double rest = 0;

    void add(const Side& more);
  };

  std::array<Side, 2> sides_;
  Flags allowed_ = 0;
  // Some term may be an infinity of either sign, as 1 / 0 is.
  bool has_unsigned_infinity_ = false;
};

}  // namespace opsieve::traced
