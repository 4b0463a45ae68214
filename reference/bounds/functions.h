#pragma once

#include "reference/bounds/bounded.h"
#include "reference/bounds/profile.h"

// The functions that goldens use besides sigmoid and rsqrt, one number at a time. Their accuracy is
// the profile's assumption. docs/reference/verdicts.md states the rules.
namespace opsieve::functions {

// A quotient is a product with it.
Number reciprocal(const Profile& profile, const Number& x);
Number sqrt(const Profile& profile, const Number& x);
Number exp(const Profile& profile, const Number& x);
Number log(const Profile& profile, const Number& x);
Number tanh(const Profile& profile, const Number& x);
Number erf(const Profile& profile, const Number& x);
Number sin(const Profile& profile, const Number& x);
Number cos(const Profile& profile, const Number& x);

}  // namespace opsieve::functions
