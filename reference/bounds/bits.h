#pragma once

#include "core/dtype.h"
#include "reference/bounds/bounded.h"
#include "reference/bounds/profile.h"

// The primitives that read or set the exponent of a number, or all its bits.
namespace opsieve::bits {

// The bits of x as `dtype` stores it. They make a signed integer, or an unsigned one for one byte.
Number pattern_of(const Number& x, DType dtype, bool knows_sign_of_zero);
// As frexp gives it: x is 2^exponent times a number from 0.5 up to 1. It is 0 for 0, and any number
// for what is not finite.
Number exponent_of(const Number& x);
// x * 2^exponent, for a whole exponent. Only underflow and overflow can round it.
Number scaled(const Profile& profile, const Number& x, const Number& exponent);
// floor(log2(x)), or with a `sign` of -1, floor(-log2(x)). `usual` is its bound as two steps.
Number floor_of_log2(const Profile& profile, const Number& x, double sign, const Number& usual);

}  // namespace opsieve::bits
