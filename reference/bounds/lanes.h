#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "core/dtype.h"
#include "reference/bounds/bounded.h"
#include "reference/bounds/profile.h"

// The finite part of each bound, vectorised. docs/reference/verdicts.md states the rules. Every
// array holds a whole block. A function that returns bool says whether all lanes stayed clear of
// overflow; where they did not, non_finite.h has the rest.
namespace opsieve::lanes {

// A profile, as the numbers that the rules use.
struct Rules {
  explicit Rules(const Profile& profile);

  double unit;
  // The most multiples of one power of two that the compute type holds exactly.
  double exact_steps;
  // The bits of an f64 that the compute type lacks.
  uint64_t lacking_bits;
  // Also the least that the power of two of exact_steps may be.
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
  T grain;   // the greatest power of two that divides every term; 0 if the sum is not exact
  T reach;   // the most that some of a term's factors can multiply to, and at least 1
};

// Dense elements of f32, f16, bf16 or int8, as doubles. Empty, and the values are of no use, if
// any is not finite.
std::optional<Exactness> widen(DType dtype, const std::byte* elements, int64_t count,
                               double* values);

void negate(const double* values, int64_t count, double* negated);
void clamp(const double* values, double low, double high, int64_t count, double* clamped);
// Strictly. The lanes past `count` hold anything.
Mask between(const double* values, double low, double high, int64_t count);

bool sum(const Rules& rules, std::span<const In> terms, int64_t count, Out out);
// The same, of two terms that the compute type holds and that are clear of its limits.
void sum_of_exact(const Rules& rules, const double* a, const double* b, int64_t count, Out out);
// `reach` is as in Tally, with a margin for rounding.
bool product(const Rules& rules, std::span<const In> factors, int64_t count, Out out,
             double* reach);
// The same, where every lane's product is known to be exact. `reach` may be null.
void exact_product(const Rules& rules, std::span<const In> factors, int64_t count, double* values,
                   double* reach);
void sigmoid(const Rules& rules, In x, int64_t count, Out out);

struct Addend {
  In values;
  // Null if it is its own one factor.
  const double* reach;
};

// A tally that `is_new` is not read.
void add_terms(const Rules& rules, std::span<const Addend> terms, int64_t count,
               const Tally<double*>& tally, bool is_new);
// The terms of all lanes together.
Tally<double> fold(const Tally<double*>& tally, int64_t count);
bool total(const Rules& rules, const Tally<double*>& tally, int64_t count, Out out);
// The sum of terms of `factors` factors each, times scales that may be applied before or after it.
// `peak` is the most that an intermediate can reach.
bool scaled_total(const Rules& rules, const Tally<double*>& tally, int factors,
                  std::span<const In> scales, int64_t count, Out out, double* peak);

// What the dot product of exact rows needs to know of each.
struct RowFacts {
  double largest;
  int64_t nonzeros;
  Mask nonzero;
};

// Writes the row's magnitudes, and zeroes the rest of the last vector of both, which `dots` reads.
RowFacts row_facts(double* row, int64_t count, double* sizes);
// The greatest power of two that divides all of a surveyed row.
double grain(const double* sizes, int64_t count);
// Of each surveyed row with each column, in row-major order.
void dots(std::span<const double* const> rows, std::span<const double* const> columns,
          int64_t count, double* sums);

struct Agreement {
  // The lanes whose value is the cast of a number in their interval.
  Mask allowed;
  // The lanes that allow one or two values.
  Mask sharp;
  // The lanes whose radius is at most kGrossError of their midpoint, or far below one step.
  Mask narrow;
};

// For formats narrower than f64. The lanes past `count` hold anything.
Agreement compare(const FloatFormat& format, Ties ties, In expected, const double* actual,
                  int64_t count);

alignas(64) inline constexpr std::array<double, kBlockSize> kNoRadii{};

inline In in(const Bounded& block) {
  return {block.mids(), block.exactness() ? kNoRadii.data() : block.radii(), block.lane_mask()};
}
inline Out out(const Bounded& block) { return {block.mids(), block.radii()}; }

}  // namespace opsieve::lanes
