#include "reference/bounds/reductions.h"

#include <algorithm>
#include <cassert>
#include <cmath>
#include <optional>

namespace opsieve {
namespace {

void add_product(const Arithmetic& f, Terms& terms, std::span<const Tensor> factors, Span span) {
  assert(factors.size() == 1 || factors.size() == 2);
  if (factors.size() == 1) return f.add(terms, {f.load(factors[0], span)});
  f.add(terms, {f.load(factors[0], span), f.load(factors[1], span)});
}

// A block of one row of a matrix product's operand.
struct Row {
  explicit Row(Bounded block)
      : values(std::move(block)), facts(lanes::survey(values.mids(), values.size())) {
    is_plain = !values.has_flags() && std::all_of(values.radii(), values.radii() + values.size(),
                                                  [](double radius) { return radius == 0; });
  }

  Bounded values;
  lanes::RowFacts facts;
  // Finite and exact.
  bool is_plain;
};

// A row of weights times the gain. f64 holds the product of two f32 exactly.
struct WeightRow {
  WeightRow(Row row, const std::optional<Row>& gain)
      : weights(std::move(row)),
        is_plain(weights.is_plain && (!gain || gain->is_plain)),
        reach(std::max(weights.facts.largest, 1.0)),
        finest(std::min(weights.facts.grain, 1.0)) {
    const int64_t count = weights.values.size();
    for (int64_t i = 0; i < count; ++i) {
      gained[i] = weights.values.mids()[i] * (gain ? gain->values.mids()[i] : 1);
    }
    facts = lanes::survey(gained.data(), count);
    if (!gain) return;
    reach *= std::max(gain->facts.largest, 1.0);
    finest *= std::min(gain->facts.grain, 1.0);
  }

  Row weights;
  Lanes gained;
  lanes::RowFacts facts{};
  bool is_plain;
  double reach;
  double finest;
};

// Works through a matrix product one block of the inner axis at a time.
class Multiplier {
 public:
  Multiplier(const Arithmetic& f, const MatrixProduct& product)
      : f_(f),
        rules_(f.profile()),
        factors_(product.gain != nullptr ? 3 : 2),
        shortening_(std::pow(1 + product.operand_error, factors_) - 1),
        growth_((1 + f.profile().growth(factors_ - 1)) * (1 + shortening_)) {}

  void add(const Row& x, const std::optional<Row>& gain, const WeightRow& w, Terms& terms,
           int64_t lane) const {
    const double reach = std::max(x.facts.largest, 1.0) * w.reach * growth_;
    if (x.is_plain && w.is_plain && reach <= rules_.largest) {
      terms.merge(lane, plain_tally(x, w, reach), 0, factors_);
      return;
    }
    // The shortening of operands is one more factor, near 1.
    const Bounded shortening = Bounded::everywhere({1, shortening_});
    Terms each(x.values.size());
    if (gain && shortening_ > 0) {
      f_.add(each, {x.values, w.weights.values, gain->values, shortening});
    } else if (gain || shortening_ > 0) {
      f_.add(each, {x.values, w.weights.values, gain ? gain->values : shortening});
    } else {
      f_.add(each, {x.values, w.weights.values});
    }
    terms.merge(lane, each);
  }

 private:
  // The rule for a product, summed over the terms.
  lanes::Tally<double> plain_tally(const Row& x, const WeightRow& w, double reach) const {
    const lanes::Dot dot =
        lanes::dot(x.values.mids(), x.facts, w.gained.data(), w.facts, x.values.size());
    const auto count = static_cast<double>(dot.terms);
    const double grain = x.facts.grain * w.facts.grain;
    if (dot.terms == 0) return {0, 0, 0, 0, HUGE_VAL, reach};
    if (shortening_ == 0 && dot.size <= grain * rules_.exact_steps &&
        std::min(x.facts.grain, 1.0) * w.finest >= rules_.underflow) {
      return {dot.sum, 0, dot.size, count, grain, reach};
    }
    const double radius = (growth_ - 1) * dot.size + count * factors_ * rules_.underflow * reach;
    return {dot.sum, radius, dot.size + radius, count, 0, reach};
  }

  const Arithmetic& f_;
  lanes::Rules rules_;
  int factors_;
  double shortening_;
  double growth_;
};

}  // namespace

Terms terms_along_rows(const Arithmetic& f, std::initializer_list<Tensor> factors, Span rows) {
  const int64_t length = factors.begin()->size(-1);
  Terms terms(rows.count);
  if (length <= rows.count) {
    // A lane for each row.
    std::vector<Tensor> columns;
    for (const Tensor& factor : factors) columns.push_back(factor.move_axis(-1, 0));
    const int64_t all_rows = element_count(leading(factors.begin()->shape));
    for (int64_t j = 0; j < length; ++j) {
      add_product(f, terms, columns, {j * all_rows + rows.begin, rows.count});
    }
    return terms;
  }
  // The lanes share one row.
  const std::span<const Tensor> views(factors.begin(), factors.size());
  const int64_t rest = length % kBlockSize;
  for (int64_t row = 0; row < rows.count; ++row) {
    const int64_t begin = (rows.begin + row) * length;
    if (length > rest) {
      Terms parts(kBlockSize);
      for (int64_t j = rest; j < length; j += kBlockSize) {
        add_product(f, parts, views, {begin + j, kBlockSize});
      }
      terms.merge(row, parts);
    }
    if (rest > 0) {
      Terms parts(rest);
      add_product(f, parts, views, {begin, rest});
      terms.merge(row, parts);
    }
  }
  return terms;
}

std::vector<Terms> terms_of_product(const Arithmetic& f, const MatrixProduct& product, Span rows,
                                    Span columns) {
  const int64_t length = product.x.size(1);
  const Multiplier multiplier(f, product);
  std::vector<Terms> terms;
  terms.reserve(columns.count);
  for (int64_t k = 0; k < columns.count; ++k) terms.emplace_back(rows.count);
  for (const Span part : blocks(length)) {
    const auto row_of = [&](const Tensor& matrix, int64_t row) {
      return Row(f.load(matrix, {row * length + part.begin, part.count}));
    };
    std::optional<Row> gain;
    if (product.gain != nullptr) gain = row_of(*product.gain, 0);
    std::vector<WeightRow> weights;
    weights.reserve(columns.count);
    for (int64_t k = 0; k < columns.count; ++k) {
      weights.emplace_back(row_of(product.weights, columns.begin + k), gain);
    }
    for (int64_t lane = 0; lane < rows.count; ++lane) {
      const Row x = row_of(product.x, rows.begin + lane);
      for (int64_t k = 0; k < columns.count; ++k)
        multiplier.add(x, gain, weights[k], terms[k], lane);
    }
  }
  return terms;
}

}  // namespace opsieve
