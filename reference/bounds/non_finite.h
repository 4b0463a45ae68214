#pragma once

#include <span>

#include "reference/bounds/bounded.h"
#include "reference/bounds/lanes.h"
#include "reference/bounds/profile.h"

// Which infinities and NaN each primitive allows, one lane at a time. Overflow adds to what is
// allowed and never takes the finite interval away, since a kernel may compute in a wider type.
namespace opsieve::non_finite {

// A term's flags as a sum keeps them. Combine those of several terms with |.
Flags of_term(Flags term);
// Whether their sum is NaN, whatever other terms it has.
bool are_certainly_nan(Flags terms);
Flags of_negated_terms(Flags terms);
Flags of_sum(const Profile& profile, const lanes::Tally<double>& tally, Flags terms);
Flags of_product(const Profile& profile, std::span<const Number> factors, bool may_overflow);
// The same, for a term of a sum. It also notes what of_scaled_sum needs to know of the factors.
Flags of_product_in_sum(const Profile& profile, std::span<const Number> factors, bool may_overflow);
Flags of_scaled_sum(const Profile& profile, const lanes::Tally<double>& tally, Flags terms,
                    std::span<const Number> scales, bool may_overflow);
// The terms' flags, once common factors may be taken out of them.
Flags of_factored_terms(Flags terms, bool may_overflow);
// What a running mean adds to the terms' flags.
Flags of_running_mean(const Profile& profile, const lanes::Tally<double>& tally, Flags terms);

}  // namespace opsieve::non_finite
