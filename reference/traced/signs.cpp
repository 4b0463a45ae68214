#include "reference/traced/signs.h"

#include <algorithm>
#include <cmath>

#include "reference/bounds/exact.h"

namespace opsieve::traced {

Signs Signs::of(const Number& number) {
  const auto [low, high] = exact::ends_of(number);
  return {high > 0, low < 0};
}

Signs Signs::times(const Signs& other) const {
  return {(may_be_positive && other.may_be_positive) || (may_be_negative && other.may_be_negative),
          (may_be_positive && other.may_be_negative) || (may_be_negative && other.may_be_positive)};
}

Number Signs::restrict(const Number& number) const {
  if (may_be_positive == may_be_negative) return number;
  Number result = number;
  if (number.low() < 0 && number.high() > 0 && std::isfinite(number.high() - number.low()))
    result = may_be_positive ? exact::spanning(0, number.high()) : exact::spanning(number.low(), 0);
  result.flags = number.flags & ~(may_be_positive ? kMinusInfinity : kPlusInfinity);
  return result;
}

void SignedTerms::Side::add(const Side& more) {
  rest += more.rest + std::min(greatest, more.greatest);
  greatest = std::max(greatest, more.greatest);
}

void SignedTerms::add(const Number& term, const Profile& profile) {
  allowed_ |= term.flags & kNaN;
  has_unsigned_infinity_ |= (term.flags & kInfinite) == kInfinite;
  const auto add_end = [&](Side& side, double end, Flags infinity) {
    if ((term.flags & infinity) != 0) return side.add({HUGE_VAL});
    // A term that could pass the largest number would have that infinity among its flags.
    if (term.can_be_finite() && !(end <= 0))
      side.add({std::isfinite(end) ? end : profile.compute.largest});
  };
  add_end(sides_[0], term.high(), kPlusInfinity);
  add_end(sides_[1], -term.low(), kMinusInfinity);
}

void SignedTerms::add(const SignedTerms& more, bool is_negated) {
  sides_[0].add(more.sides_[is_negated ? 1 : 0]);
  sides_[1].add(more.sides_[is_negated ? 0 : 1]);
  has_unsigned_infinity_ |= more.has_unsigned_infinity_;
  allowed_ |= is_negated ? exact::negative({0, 0, more.allowed_}).flags : more.allowed_;
}

Flags SignedTerms::non_finite(const Profile& profile, double count) const {
  const double largest = profile.compute.largest;
  const double margin = 1 + profile.growth(count);
  const auto may_overflow = [&](const Side& side) {
    // Far less than half a step cannot carry any number past the largest.
    const bool has_rest = side.rest * margin > largest * profile.unit() / 64;
    return side.greatest > largest || (has_rest && (side.greatest + side.rest) * margin > largest);
  };
  const bool plus = may_overflow(sides_[0]);
  const bool minus = may_overflow(sides_[1]);
  // One term is never both infinities at once, so NaN needs the others to make one too.
  const double others = std::max(sides_[0].rest, sides_[1].rest) * (count > 2 ? margin : 1);
  const bool has_one_cause = has_unsigned_infinity_ && others <= largest;
  return allowed_ | (plus ? kPlusInfinity : 0) | (minus ? kMinusInfinity : 0) |
         (plus && minus && !has_one_cause ? kNaN : 0);
}

}  // namespace opsieve::traced
