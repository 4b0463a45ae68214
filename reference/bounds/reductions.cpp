#include "reference/bounds/reductions.h"

#include <algorithm>
#include <cassert>
#include <cmath>
#include <functional>
#include <optional>

#include "reference/bounds/non_finite.h"
#include "reference/plain/float_lanes.h"
#include "reference/plain/plain_arithmetic.h"

namespace opsieve {
namespace {

Term term_of(const Arithmetic& f, std::span<const Tensor> factors, Span span) {
  assert(factors.size() == 1 || factors.size() == 2);
  Bounded first = f.load(factors[0], span);
  if (factors.size() == 1) return {std::move(first)};
  return is_square(factors) ? f.term({first, first}) : f.term({first, f.load(factors[1], span)});
}

// Most products of 16-bit values are exact in f32, and then a block of them needs no radii.
std::optional<lanes::Tally<double>> tally_of_short_products(const lanes::Rules& rules,
                                                            std::span<const Tensor> factors,
                                                            Span span) {
  const auto is_short = [](const Tensor& t) { return is_float(t.dtype) && size_of(t.dtype) == 2; };
  if (factors.size() != 2 || !std::ranges::all_of(factors, is_short)) return std::nullopt;
  const Floats first = PlainArithmetic().load(factors[0], span);
  const auto tally_with = [&](const Floats& second) {
    return float_lanes::tally_of_products(rules, first, format_of(factors[0].dtype).precision,
                                          second, format_of(factors[1].dtype).precision);
  };
  return is_square(factors) ? tally_with(first)
                            : tally_with(PlainArithmetic().load(factors[1], span));
}

// A block of one row of a matrix product's operand.
struct Row {
  explicit Row(Bounded block)
      : values(std::move(block)),
        facts(lanes::row_facts(values.mids(), values.size(), sizes.data())) {
    is_plain = values.exactness() ||
               (!values.has_flags() && std::all_of(values.radii(), values.radii() + values.size(),
                                                   [](double radius) { return radius == 0; }));
  }

  double grain() const {
    if (known_grain < 0) known_grain = lanes::grain(sizes.data(), values.size());
    return known_grain;
  }

  Bounded values;
  Lanes sizes;
  lanes::RowFacts facts;
  // Finite and exact.
  bool is_plain;
  // Few rows are ever asked for it.
  mutable double known_grain = -1;
};

// f64 holds the product of two f32 exactly.
Row gained(const Row& weights, const Row& gain) {
  Bounded product(weights.values.size(), Lanes());
  const double* const factors = gain.values.mids();
  std::transform(factors, factors + product.size(), weights.values.mids(), product.mids(),
                 std::multiplies());
  return Row(std::move(product));
}

// A row of weights, and the same times the gain.
struct WeightRow {
  WeightRow(Row row, const std::optional<Row>& gain)
      : weights(std::move(row)),
        with_gain(gain ? std::optional(gained(weights, *gain)) : std::nullopt),
        is_plain(weights.is_plain && (!gain || gain->is_plain)),
        reach(std::max(weights.facts.largest, 1.0) * std::max(gain ? gain->facts.largest : 1, 1.0)),
        finest(std::min(weights.grain(), 1.0) * std::min(gain ? gain->grain() : 1, 1.0)) {}

  const Row& whole() const { return with_gain ? *with_gain : weights; }

  Row weights;
  std::optional<Row> with_gain;
  bool is_plain;
  double reach;
  double finest;
};

// Works through a matrix product one block of the inner axis at a time.
class Multiplier {
 public:
  Multiplier(const Arithmetic& f, const MatrixProduct& product, Span columns)
      : f_(f),
        product_(product),
        columns_(columns),
        rules_(f.profile()),
        factors_(product.gain != nullptr ? 3 : 2),
        shortening_(std::pow(1 + product.operand_error, factors_) - 1),
        growth_((1 + f.profile().growth(factors_ - 1)) * (1 + shortening_)),
        sums_(kRowsAtOnce * columns.count),
        sizes_(sums_.size()) {
    weights_.reserve(columns.count);
    rows_.reserve(kRowsAtOnce);
  }

  // Each row is a lane, and each column has its terms.
  void add(Span part, Span rows, std::vector<Terms>& terms) {
    load_weights(part);
    for (int64_t first = 0; first < rows.count; first += kRowsAtOnce) {
      multiply(part, {rows.begin + first, std::min(kRowsAtOnce, rows.count - first)});
      for (int64_t r = 0; r < std::ssize(rows_); ++r) {
        const int64_t at = r * columns_.count;
        for (int64_t k = 0; k < columns_.count; ++k)
          add(rows_[r], weights_[k], {sums_[at + k], sizes_[at + k]}, terms[k], first + r);
      }
    }
  }

 private:
  static constexpr int64_t kRowsAtOnce = 4;

  struct Dot {
    double sum;
    double size;
  };

  Row row_of(const Tensor& matrix, int64_t row, Span part) const {
    return Row(f_.load(matrix, {row * product_.x.size(1) + part.begin, part.count}));
  }

  void load_weights(Span part) {
    if (product_.gain != nullptr) gain_ = row_of(*product_.gain, 0, part);
    weights_.clear();
    weight_values_.clear();
    weight_sizes_.clear();
    for (int64_t k = 0; k < columns_.count; ++k) {
      const Row& whole =
          weights_.emplace_back(row_of(product_.weights, columns_.begin + k, part), gain_).whole();
      weight_values_.push_back(whole.values.mids());
      weight_sizes_.push_back(whole.sizes.data());
    }
  }

  void multiply(Span part, Span rows) {
    std::array<const double*, kRowsAtOnce> values{};
    std::array<const double*, kRowsAtOnce> sizes{};
    rows_.clear();
    for (int64_t r = 0; r < rows.count; ++r) {
      const Row& row = rows_.emplace_back(row_of(product_.x, rows.begin + r, part));
      values[r] = row.values.mids();
      sizes[r] = row.sizes.data();
    }
    lanes::dots({values.data(), rows_.size()}, weight_values_, part.count, sums_.data());
    lanes::dots({sizes.data(), rows_.size()}, weight_sizes_, part.count, sizes_.data());
  }

  void add(const Row& x, const WeightRow& w, Dot dot, Terms& terms, int64_t lane) const {
    const double reach = std::max(x.facts.largest, 1.0) * w.reach * growth_;
    if (x.is_plain && w.is_plain && reach <= rules_.largest) {
      terms.merge(lane, plain_tally(x, w, dot, reach), 0, factors_);
      return;
    }
    if (non_finite::are_certainly_nan(terms.flags(lane))) return;
    // The shortening of operands is one more factor, near 1.
    const Bounded shortening = Bounded::everywhere({1, shortening_});
    const Bounded& weights = w.weights.values;
    const std::array each = {gain_ && shortening_ > 0
                                 ? f_.term({x.values, weights, gain_->values, shortening})
                             : gain_           ? f_.term({x.values, weights, gain_->values})
                             : shortening_ > 0 ? f_.term({x.values, weights, shortening})
                                               : f_.term({x.values, weights})};
    terms.merge(lane, f_.terms(x.values.size(), each));
  }

  // The rule for a product, summed over the terms.
  lanes::Tally<double> plain_tally(const Row& x, const WeightRow& w, Dot dot, double reach) const {
    const Row& y = w.whole();
    const bool is_one_full = std::max(x.facts.nonzeros, y.facts.nonzeros) == x.values.size();
    const auto count =
        static_cast<double>(is_one_full ? std::min(x.facts.nonzeros, y.facts.nonzeros)
                                        : (x.facts.nonzero & y.facts.nonzero).count());
    if (count == 0) return {0, 0, 0, 0, HUGE_VAL, reach};
    // A row's grain is at most its largest value, which is known already.
    const auto fits = [&](double grain) {
      return dot.size <= grain * y.grain() * rules_.exact_steps;
    };
    if (shortening_ == 0 && fits(x.facts.largest) && fits(x.grain()) &&
        std::min(x.grain(), 1.0) * w.finest >= rules_.underflow) {
      return {dot.sum, 0, dot.size, count, x.grain() * y.grain(), reach};
    }
    const double radius = (growth_ - 1) * dot.size + count * factors_ * rules_.underflow * reach;
    return {dot.sum, radius, dot.size + radius, count, 0, reach};
  }

  const Arithmetic& f_;
  const MatrixProduct& product_;
  Span columns_;
  lanes::Rules rules_;
  int factors_;
  double shortening_;
  double growth_;
  // Of the present block.
  std::optional<Row> gain_;
  std::vector<WeightRow> weights_;
  std::vector<const double*> weight_values_;
  std::vector<const double*> weight_sizes_;
  // The present rows, and their dot products with each column.
  std::vector<Row> rows_;
  std::vector<double> sums_;
  std::vector<double> sizes_;
};

}  // namespace

bool is_square(std::span<const Tensor> factors) {
  return factors.size() == 2 && factors[0].data() == factors[1].data() &&
         factors[0].strides == factors[1].strides && factors[0].dtype == factors[1].dtype;
}

Terms terms_along_rows(const Arithmetic& f, std::initializer_list<Tensor> factors, Span rows) {
  const int64_t length = factors.begin()->size(-1);
  if (length <= rows.count) {
    // A lane for each row.
    std::vector<Tensor> columns;
    for (const Tensor& factor : factors) columns.push_back(factor.move_axis(-1, 0));
    const int64_t all_rows = length > 0 ? factors.begin()->count() / length : 0;
    return terms_of_each(f, rows.count, length, [&](int64_t j) {
      return term_of(f, columns, {j * all_rows + rows.begin, rows.count});
    });
  }
  // The lanes share one row.
  Terms terms(rows.count);
  const std::span<const Tensor> views(factors.begin(), factors.size());
  const lanes::Rules rules(f.profile());
  for (int64_t row = 0; row < rows.count; ++row) {
    int64_t begin = (rows.begin + row) * length;
    const int64_t end = begin + length;
    for (; begin < end; begin += kBlockSize) {
      const Span part{begin, std::min(kBlockSize, end - begin)};
      const auto tally = tally_of_short_products(rules, views, part);
      if (!tally) break;
      terms.merge(row, *tally, 0, 2);
    }
    if (begin >= end) continue;
    const int64_t rest = (end - begin) % kBlockSize;
    if (end - begin > rest) {
      terms.merge(row, terms_of_each(f, kBlockSize, (end - begin) / kBlockSize, [&](int64_t j) {
                    return term_of(f, views, {begin + rest + j * kBlockSize, kBlockSize});
                  }));
    }
    if (rest > 0) terms.merge(row, f.terms(rest, std::array{term_of(f, views, {begin, rest})}));
  }
  return terms;
}

std::vector<Terms> terms_of_product(const Arithmetic& f, const MatrixProduct& product, Span rows,
                                    Span columns) {
  std::vector<Terms> terms;
  terms.reserve(columns.count);
  for (int64_t k = 0; k < columns.count; ++k) terms.emplace_back(rows.count);
  Multiplier multiplier(f, product, columns);
  for (const Span part : blocks(product.x.size(1))) multiplier.add(part, rows, terms);
  return terms;
}

}  // namespace opsieve
