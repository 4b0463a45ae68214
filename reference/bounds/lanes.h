#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "core/dtype.h"
#include "reference/bounds/bounded.h"
#include "reference/bounds/profile.h"

// The finite part of each bound, vectorised. docs/verdicts.md states the rules. Every array holds
// a whole block. A function that returns bool says whether all lanes stayed clear of overflow;
// where they did not, non_finite.h has the rest.
namespace opsieve::lanes {

// A profile, as the numbers that the rules use.
struct Rules {
  explicit Rules(const Profile& profile);

  double unit;
  // The most multiples of one power of two that the compute type holds exactly.
  double exact_steps;
  // Also the least that this power of two may be.
  double underflow;
  // What a sum may lose on each term.
  double flush;
  double largest;
  double sigmoid_units;
  double sigmoid_floor;
};

struct In {
  const double* mids;
  const double* radii;
  int64_t lane_mask;
};

struct Out {
  double* mids;
  double* radii;
};

// What a sum's bound needs to know of its terms. T is a number, a vector or an array.
template <class T>
struct Tally {
  T mid;     // the sum of the midpoints
  T radius;  // of the radii
  T size;    // of the magnitudes, |mid| + radius
  T count;   // of the terms that are not exactly zero
  T grain;   // the greatest power of two that divides every term; 0 if one is not exact
  T reach;   // the most that some of a term's factors can multiply to, and at least 1
};

// Dense elements of f32, f16, bf16 or int8, as doubles. False if any is not finite.
bool widen(DType dtype, const std::byte* elements, int64_t count, double* values);

bool sum(const Rules& rules, std::span<const In> terms, int64_t count, Out out);
// `reach` is as in Tally, with a margin for rounding.
bool product(const Rules& rules, std::span<const In> factors, int64_t count, Out out,
             double* reach);
void sigmoid(const Rules& rules, In x, int64_t count, Out out);

// Without `reach`, each term is its own one factor.
void add_terms(In terms, const double* reach, int64_t count, const Tally<double*>& tally);
bool total(const Rules& rules, const Tally<double*>& tally, int64_t count, Out out);
// The sum of terms of `factors` factors each, times scales that may be applied before or after it.
// `peak` is the most that an intermediate can reach.
bool scaled_total(const Rules& rules, const Tally<double*>& tally, int factors,
                  std::span<const In> scales, int64_t count, Out out, double* peak);

// What the dot product of exact rows needs to know of each.
struct RowFacts {
  double largest;
  double grain;
  std::array<uint64_t, kBlockSize / 64> nonzero;
};

// Also zeroes the rest of the last vectors, which `dot` reads.
RowFacts survey(double* row, int64_t count);

struct Dot {
  double sum;
  double size;
  int64_t terms;
};

Dot dot(const double* a, const RowFacts& a_facts, const double* b, const RowFacts& b_facts,
        int64_t count);

struct Agreement {
  bool all_allowed;
  // The lanes that allow one or two values.
  int64_t sharp;
};

// Whether each value is the cast of a number in its interval. For formats narrower than f64.
Agreement compare(const FloatFormat& format, Ties ties, In expected, const double* actual,
                  int64_t count);

inline In in(const Bounded& block) { return {block.mids(), block.radii(), block.lane_mask()}; }
inline Out out(const Bounded& block) { return {block.mids(), block.radii()}; }

}  // namespace opsieve::lanes
