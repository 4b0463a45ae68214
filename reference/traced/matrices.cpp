// The tape's matrix products. Each sum gets the bound that its terms would give one by one, but
// from three dot products of whole rows. Rows with extreme values take the slow way.

#include <algorithm>
#include <bit>
#include <cmath>

#include "reference/traced/tape.h"

namespace opsieve::traced {
namespace {

// With so few terms, it matters which of the products are exact.
constexpr int64_t kFewTerms = 16;
constexpr int64_t kVectorLength = 8;

// The greatest power of two that divides a number which is not zero.
double grain_of(double value) {
  const auto bits = std::bit_cast<uint64_t>(value);
  const int exponent = static_cast<int>(bits >> 52 & 0x7ff) - 1075;
  return power_of_two(exponent + std::countr_zero(bits | uint64_t{1} << 52));
}

}  // namespace

// One row of an operand. An element may itself be a product of several factors.
struct Tape::MatrixRow {
  explicit MatrixRow(int64_t length)
      : padded((length + kVectorLength - 1) / kVectorLength * kVectorLength),
        room(Tensor::empty(DType::f64, {3, padded})),
        nonzero((length + 63) / 64) {
    std::fill_n(part(0), 3 * padded, 0.0);
  }

  // The midpoints, their magnitudes, and the magnitudes plus the radii.
  double* part(int which) const { return reinterpret_cast<double*>(room.data()) + which * padded; }

  void set(int64_t i, double mid, double size) {
    part(0)[i] = mid;
    part(1)[i] = std::abs(mid);
    part(2)[i] = size;
    if (size == 0) return;
    nonzero[i / 64] |= uint64_t{1} << i % 64;
    largest = std::max(largest, size);
    const double radius = size - std::abs(mid);
    signs.may_be_positive |= mid + radius > 0;
    signs.may_be_negative |= mid - radius < 0;
    is_exact &= radius == 0;
    if (!is_exact) return;
    const double own = grain_of(mid);
    grain = std::min(grain, own);
    steps = std::max(steps, size / own);
  }

  int64_t padded;
  Tensor room;
  std::vector<uint64_t> nonzero;
  Signs signs{false, false};
  int factors = 1;
  double largest = 0;
  // The most that some factors of an element multiply to. Infinite if one may not be finite.
  double reach = 1;
  bool is_exact = true;
  // For an exact row: a power of two that divides every element, one that divides any product of
  // an element's factors, and the greatest odd part of an element.
  double grain = HUGE_VAL;
  double finest = 1;
  double steps = 0;
  // Of the weights of a softmax.
  double common_error = 0;
  // What a scale may add by coming before the row's own rounding.
  Slack slack;
};

// False, and the row is left alone, unless all its elements are weights of a softmax or zeros.
bool Tape::load_weights(std::span<const Id> ids, MatrixRow& row) {
  std::vector<Weight> weights;
  Id owner = kZero;
  bool is_one_softmax = true;
  for (const Id id : ids) {
    const std::optional<Weight> weight = weight_at(id);
    if (weight) {
      is_one_softmax &= std::exchange(owner, weight->row) == kZero || weights.back().row == owner;
    } else if (const Id source = origin(id, true); source != kZero) {
      return false;
    }
    weights.push_back(weight.value_or(Weight{.row = owner}));
  }
  if (owner == kZero) return false;
  for (size_t i = 0; i < ids.size(); ++i) {
    const Number number = is_one_softmax ? weights[i].own : weights[i].whole();
    row.set(static_cast<int64_t>(i), number.mid, std::abs(number.mid) + number.radius);
    if (is_one_softmax) row.common_error = std::max(row.common_error, weights[i].common_error);
    if (number.flags != 0) row.reach = HUGE_VAL;
  }
  row.reach = std::max(row.reach, row.largest);
  return true;
}

Tape::MatrixRow Tape::load_row(std::span<const Id> ids) {
  MatrixRow row(std::ssize(ids));
  if (load_weights(ids, row)) return row;
  for (const Span span : blocks(std::ssize(ids))) {
    const Ids part = block_of(ids, span);
    Monomial factors;
    flatten(part, Kind::product, factors, kMostOperands / 2);
    row.factors = std::max(row.factors, static_cast<int>(factors.size()));
    std::vector<Bounded> numbers;
    for (const Ids& factor : factors) {
      if (has(factor, Kind::total) || (distributes_ && has(factor, Kind::sum)))
        row.reach = HUGE_VAL;
      if (has(factor, Kind::cast)) note_casts(factor, row.slack);
      numbers.push_back(operands(factor));
    }
    if (factors.size() > 1 && row.slack.absolute > 0) {
      numbers.clear();
      numbers.push_back(operands(part));
    }
    for (int64_t i = 0; i < span.count; ++i) {
      double mid = 1;
      double size = 1;
      double reach = 1;
      double finest = 1;
      for (const Bounded& block : numbers) {
        const Number x = block[i];
        const double own = std::abs(x.mid) + x.radius;
        mid *= x.mid;
        size *= own;
        reach *= x.flags != 0 ? HUGE_VAL : std::max(own, 1.0);
        if (row.is_exact && x.mid != 0) finest *= std::min(grain_of(x.mid), 1.0);
      }
      row.reach = std::max(row.reach, reach);
      row.finest = std::min(row.finest, finest);
      row.set(span.begin + i, mid, size);
    }
  }
  return row;
}

void Tape::note_casts(const Ids& ids, Slack& slack) {
  for (const Id id : ids) {
    if (!may_come_later(id)) continue;
    const Node& node = node_of(id);
    const Slack own = slack_of(node.dtype);
    slack.absolute = std::max(slack.absolute, own.absolute);
    if (moved_roundings(node.operand_of(id), node.dtype) == 0)
      slack.relative = std::max(slack.relative, own.relative);
  }
}

// Empty if the sum needs its terms one by one. `dots` are those of the rows' three parts.
std::optional<lanes::Tally<double>> Tape::tally_of(const MatrixRow& a, const MatrixRow& b,
                                                   const std::array<double, 3>& dots) const {
  const Profile& profile = f_.profile();
  const double roundings = a.factors + b.factors - 1;
  const double growth = profile.growth(roundings);
  const double reach = a.reach * b.reach * (1 + growth);
  if (!(reach * static_cast<double>(a.padded) < profile.compute.largest / 4)) return std::nullopt;
  double count = 0;
  for (size_t word = 0; word < a.nonzero.size(); ++word)
    count += std::popcount(a.nonzero[word] & b.nonzero[word]);
  const auto [mid, of_mids, size] = dots;
  if (count == 0) return {{0, 0, 0, 0, HUGE_VAL, reach}};
  if (a.is_exact && b.is_exact) {
    const double exact_steps = power_of_two(profile.compute.precision);
    const bool is_clear = a.finest * b.finest >= profile.underflow();
    double grain = a.grain * b.grain;
    if (size > grain * exact_steps) {
      // The finest elements of the two rows may not meet. Dense random rows end this at once.
      grain = HUGE_VAL;
      for (int64_t i = 0; i < a.padded && size <= grain * exact_steps; ++i) {
        const double term = a.part(0)[i] * b.part(0)[i];
        if (term != 0) grain = std::min(grain, grain_of(a.part(0)[i]) * grain_of(b.part(0)[i]));
      }
    }
    const bool is_exact = size <= grain * exact_steps;
    if (is_clear && (is_exact || a.steps * b.steps <= exact_steps))
      return {{mid, 0, size, count, is_exact ? grain : 0, reach}};
    if (count <= kFewTerms || is_exact) return std::nullopt;
  }
  double radius = std::max(size - of_mids, 0.0) + (growth + count * 0x1p-52) * size +
                  count * roundings * profile.underflow() * reach;
  double whole = of_mids + radius;
  const double common = (1 + a.common_error) * (1 + b.common_error) - 1;
  // An error that all the terms share is one of their sum, in which they cancel.
  const double shared = common * (std::abs(mid) + radius + profile.growth(count) * whole);
  radius += shared;
  whole += shared;
  return {{mid, radius, whole, count, 0, reach}};
}

// The sums with these numbers, term by term.
Tape::PartialSum Tape::slow_sums(const MatrixProduct& product, const std::vector<int64_t>& sums) {
  std::vector<int64_t> ends;
  for (size_t i = 1; i <= sums.size(); ++i)
    ends.push_back(static_cast<int64_t>(i) * product.length);
  std::vector<Flags> allowed(sums.size());
  const auto is_masked = [&](Id id) {
    const std::optional<Weight> weight = weight_at(id);
    return id == kZero || (weight && weight->own.mid == 0 && weight->own.radius == 0);
  };
  PartialSum all = gather_sums(ends, {0, std::ssize(sums)}, [&](Span span) {
    Monomial factors = product.factors_at(span, sums);
    for (size_t side = 0; side < 2; ++side) {
      if (!has(factors[side], Kind::given) || std::ranges::count(factors[side], kZero) > 0) {
        const Bounded others = values(factors[1 - side]);
        for (int64_t i = 0; i < span.count; ++i) {
          Flags& flags = allowed[(span.begin + i) / product.length];
          const double size = std::abs(others[i].mid) * static_cast<double>(product.length);
          if (others.flags(i) != 0 && is_masked(factors[side][i])) {
            // A kernel may skip what is masked or padded, or multiply it by zero.
            factors[1 - side][i] = kZero;
            flags |= kNaN;
          } else if (size > f_.profile().compute.largest && weight_at(factors[side][i])) {
            // Before its division, the sum may overflow.
            flags |= kNonFinite;
          }
        }
      }
    }
    return factors;
  });
  for (int64_t i = 0; i < std::ssize(sums); ++i) {
    all.terms.merge(i, kNoTerms, allowed[i], 1);
    all.signs[i].allow(allowed[i]);
  }
  return all;
}

void Tape::add_products(const MatrixProduct& product) {
  const int64_t length = product.length;
  if (length == 0) return Evaluator::add_products(product);
  const auto row_of = [&](const Ids& ids, int64_t row) {
    return load_row(std::span(ids).subspan(row * length, length));
  };
  // The rows of the right operand that have been loaded for this batch.
  std::vector<std::optional<MatrixRow>> columns(product.right.size() / length);
  std::optional<MatrixRow> row;
  int64_t row_number = -1;
  int64_t kept_from = 0;
  Node& node = add_node(product.count, Kind::total);
  for (const Span span : blocks(product.count)) {
    stop_if_cancelled();
    PartialSum sums(span.count);
    std::vector<int64_t> slow;
    for (int64_t i = 0; i < span.count; ++i) {
      const auto [left, right, first_of_batch] = product.rows_of(span.begin + i);
      while (kept_from < first_of_batch) columns[kept_from++].reset();
      if (std::exchange(row_number, left) != left) row = row_of(product.left, left);
      if (!columns[right]) columns[right] = row_of(product.right, right);
      if (!add_dot(*row, *columns[right], sums, i, node)) slow.push_back(span.begin + i);
    }
    if (!slow.empty()) {
      const PartialSum some = slow_sums(product, slow);
      sums.is_multiplied_out = some.is_multiplied_out;
      for (int64_t i = 0; i < std::ssize(slow); ++i) sums.merge(slow[i] - span.begin, some, i);
    }
    keep_tallies(node, sums);
  }
}

bool Tape::add_dot(const MatrixRow& a, const MatrixRow& b, PartialSum& sums, int64_t lane,
                   Node& node) {
  const auto dot = [&](int part) {
    const double* const row = a.part(part);
    const double* const column = b.part(part);
    double sum = 0;
    lanes::dots({&row, 1}, {&column, 1}, a.padded, &sum);
    return sum;
  };
  const double of_mids = dot(1);
  const double size = a.is_exact && b.is_exact ? of_mids : dot(2);
  if (a.slack.absolute + b.slack.absolute > 0 && std::isfinite(size)) {
    node.slacks.resize(node.count);
    const auto length = static_cast<double>(a.padded);
    node.slacks[node.tallies.size() + lane] = {
        std::max(a.slack.relative, b.slack.relative) * size,
        size > 0 ? length * (a.slack.absolute * b.largest + b.slack.absolute * a.largest) : 0};
  }
  const std::optional<lanes::Tally<double>> tally = tally_of(a, b, {dot(0), of_mids, size});
  if (!tally) return false;
  sums.terms.merge(lane, *tally, 0, a.factors + b.factors);
  const Signs signs = a.signs.times(b.signs);
  if (signs.may_be_positive) sums.signs[lane].add({tally->size}, f_.profile());
  if (signs.may_be_negative) sums.signs[lane].add({-tally->size}, f_.profile());
  return true;
}

}  // namespace opsieve::traced
