// The radius of a sum of n terms allows n - 1 roundings, each in proportion to the sum of the
// terms' magnitudes. Added up in groups, a term meets only a few roundings. So an interval around
// that sum which allows the remaining ones lies inside the real interval. It stays inside if it
// takes the magnitudes of the groups for those of the terms, and counts too few terms. And if the
// real sum is exact, then so is the sum of its groups.

#include "reference/plain/inner_arithmetic.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "reference/plain/grouped_sums.h"
#include "reference/plain/plain_arithmetic.h"

namespace opsieve {
namespace {

using grouped::kGroupSize;

// With this many terms, a quarter of them are more than `roundings_in` takes away.
constexpr int64_t kFewestTerms = 1024;

// Twice the most that a term meets, which also covers the error in the groups' magnitudes.
int64_t roundings_in(int64_t length) { return 2 * (kGroupSize + length / kGroupSize + 8); }

bool is_mostly_zero(int64_t nonzeros, int64_t length) { return 4 * nonzeros < length; }

bool is_finite(const grouped::Sum& sum) { return std::isfinite(sum.size); }

// At least `nonzeros` of the terms are not zero, and each may be off by `error` of its magnitude.
lanes::Tally<double> tally_of(const grouped::Sum& sum, int64_t nonzeros, int64_t length,
                              double error = 0) {
  const double radius = error * sum.size;
  const auto count = static_cast<double>(nonzeros - roundings_in(length));
  return {sum.value, radius, sum.size + radius, count, radius > 0 ? 0 : sum.grain, 1};
}

std::optional<Terms> inner_terms(std::span<const Tensor> factors, Span rows) {
  const int64_t length = factors.front().size(-1);
  Terms terms(rows.count);
  for (int64_t row = 0; row < rows.count; ++row) {
    grouped::Sum sum;
    int64_t nonzeros = 0;
    for (int64_t done = 0; done < length; done += kBlockSize) {
      const Span part{(rows.begin + row) * length + done, std::min(kBlockSize, length - done)};
      const Floats products = product_of(PlainArithmetic(), factors, part);
      grouped::add_all(products, sum);
      nonzeros += grouped::count_nonzeros(products);
    }
    if (!is_finite(sum) || is_mostly_zero(nonzeros, length)) return std::nullopt;
    terms.merge(row, tally_of(sum, nonzeros, length), 0, static_cast<int>(factors.size()));
  }
  return terms;
}

// Sets one part of the weights times the gain. Returns the most zeros in a column.
int64_t load_weights(const MatrixProduct& product, Span part, Span columns,
                     grouped::DotProducts& dots) {
  const PlainArithmetic f;
  const Floats gain = product.gain != nullptr ? f.load(*product.gain, part) : f.constant(1);
  int64_t most_zeros = 0;
  for (int64_t k = 0; k < columns.count; ++k) {
    const Span span{(columns.begin + k) * product.x.size(1) + part.begin, part.count};
    const Floats weights = f.product({f.load(product.weights, span), gain});
    most_zeros = std::max(most_zeros, part.count - grouped::count_nonzeros(weights));
    dots.set_column(k, weights);
  }
  return most_zeros;
}

std::optional<std::vector<Terms>> inner_terms(const MatrixProduct& product, Span rows,
                                              Span columns) {
  constexpr int64_t kRowsAtOnce = grouped::DotProducts::kRowsAtOnce;
  const int64_t length = product.x.size(1);
  grouped::DotProducts dots(columns.count);
  std::vector<int64_t> nonzeros(rows.count);
  for (const Span part : blocks(length)) {
    const int64_t zero_weights = load_weights(product, part, columns, dots);
    for (int64_t first = 0; first < rows.count; first += kRowsAtOnce) {
      const auto load = [&](int64_t row) {
        if (row >= rows.count) return PlainArithmetic().constant(0);
        return PlainArithmetic().load(product.x,
                                      {(rows.begin + row) * length + part.begin, part.count});
      };
      const grouped::DotProducts::Rows x = {load(first), load(first + 1), load(first + 2),
                                            load(first + 3)};
      dots.add(first, x);
      for (int64_t row = first; row < std::min(first + kRowsAtOnce, rows.count); ++row) {
        nonzeros[row] += grouped::count_nonzeros(x[row - first]) - zero_weights;
        if (!is_finite(dots.at(row, 0)) || is_mostly_zero(nonzeros[row], part.begin + part.count))
          return std::nullopt;
      }
    }
  }
  std::vector<Terms> terms;
  for (int64_t k = 0; k < columns.count; ++k) {
    Terms& column = terms.emplace_back(rows.count);
    for (int64_t row = 0; row < rows.count; ++row) {
      if (!is_finite(dots.at(row, k))) return std::nullopt;
      // The real bound has the operands' error at least twice.
      column.merge(row, tally_of(dots.at(row, k), nonzeros[row], length, product.operand_error), 0,
                   product.gain != nullptr ? 3 : 2);
    }
  }
  return terms;
}

}  // namespace

bool InnerArithmetic::suits(const Profile& profile, int64_t length) {
  return PlainArithmetic::suits(profile) && length >= kFewestTerms;
}

Terms terms_along_rows(const InnerArithmetic& f, std::initializer_list<Tensor> factors, Span rows) {
  if (std::optional<Terms> terms = inner_terms(factors, rows)) return std::move(*terms);
  return terms_along_rows(static_cast<const Arithmetic&>(f), factors, rows);
}

std::vector<Terms> terms_of_product(const InnerArithmetic& f, const MatrixProduct& product,
                                    Span rows, Span columns) {
  if (auto terms = inner_terms(product, rows, columns)) return std::move(*terms);
  return terms_of_product(static_cast<const Arithmetic&>(f), product, rows, columns);
}

}  // namespace opsieve
