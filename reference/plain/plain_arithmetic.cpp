#include "reference/plain/plain_arithmetic.h"

#include <algorithm>
#include <cmath>

#include "reference/bounds/elements.h"
#include "reference/bounds/reductions.h"
#include "reference/plain/float_lanes.h"

namespace opsieve {
namespace {

using Operands = PlainArithmetic::Operands;

// From left to right. A constant fills a whole block, so the shortest operand gives the size.
Floats fold(const Floats& first, std::span<const PlainArithmetic::Operand> others,
            void (*combine)(const Floats&, const Floats&, Floats&)) {
  Floats result(first.size);
  const Floats* so_far = &first;
  for (const auto& [operand] : others) {
    result.size = std::min(result.size, operand->size);
    combine(*so_far, *operand, result);
    so_far = &result;
  }
  if (others.empty()) result = first;
  return result;
}

Floats fold(Operands operands, void (*combine)(const Floats&, const Floats&, Floats&)) {
  return fold(*operands.begin()->block, {operands.begin() + 1, operands.end()}, combine);
}

Floats zeros(int64_t size) {
  Floats result(size);
  float_lanes::fill(0, result);
  return result;
}

}  // namespace

bool PlainArithmetic::suits(const Profile& profile) {
  return profile.compute.precision == 24 && profile.ties != Ties::away_from_zero &&
         profile.accuracy.sigmoid >= float_lanes::kSigmoidUnits;
}

Floats PlainArithmetic::load(const Tensor& view, Span span) const {
  Floats values(span.count);
  ElementRoom room;
  if (size_of(view.dtype) > 4 ||
      !float_lanes::widen(view.dtype, elements_of(view, span, room), values)) {
    const Lanes wide;
    view.read(span.begin, {wide.data(), static_cast<size_t>(span.count)});
    std::copy_n(wide.data(), span.count, values.data());
  }
  return values;
}

Floats PlainArithmetic::constant(double value) const {
  Floats result(kBlockSize);
  float_lanes::fill(static_cast<float>(value), result);
  return result;
}

Floats PlainArithmetic::sum(Operands terms) const { return fold(terms, float_lanes::add); }

Floats PlainArithmetic::product(Operands factors) const {
  return fold(factors, float_lanes::multiply);
}

Floats PlainArithmetic::sigmoid(const Floats& x) const {
  Floats result(x.size);
  float_lanes::sigmoid(x, result);
  return result;
}

Floats PlainArithmetic::term(Operands factors) const { return product(factors); }

Floats PlainArithmetic::terms(int64_t size, std::span<const Floats> all) const {
  Floats sum = zeros(size);
  for (const Floats& term : all) float_lanes::add(sum, term, sum);
  return sum;
}

Floats PlainArithmetic::total(const Floats& terms, Operands scales) const {
  return fold(terms, scales, float_lanes::multiply);
}

Floats negative(const Floats& x) {
  Floats result(x.size);
  float_lanes::negate(x, result);
  return result;
}

Floats repeat_lanes(const Floats& x, int64_t times, Span span) {
  Floats result(span.count);
  for (int64_t i = 0; i < span.count;) {
    const int64_t length = std::min(span.count - i, times - (span.begin + i) % times);
    std::fill_n(result.data() + i, length, x.lanes[(span.begin + i) / times]);
    i += length;
  }
  return result;
}

Floats clamp(const Floats& x, double low, double high) {
  Floats result(x.size);
  float_lanes::clamp(x, static_cast<float>(low), static_cast<float>(high), result);
  return result;
}

Mask below(const Floats& x, double limit) {
  return float_lanes::below(x, static_cast<float>(limit));
}

Mask above(const Floats& x, double limit) { return below(negative(x), -limit); }

Floats masked(const Floats& x, const Mask& keep) {
  Floats result(x.size);
  float_lanes::keep(x, keep, result);
  return result;
}

Floats product_of(const PlainArithmetic& f, std::span<const Tensor> factors, Span span) {
  Floats product = f.load(factors[0], span);
  if (is_square(factors)) {
    float_lanes::multiply(product, product, product);
    return product;
  }
  for (const Tensor& factor : factors.subspan(1))
    float_lanes::multiply(product, f.load(factor, span), product);
  return product;
}

Floats terms_of_each(const PlainArithmetic&, int64_t size, int64_t count,
                     const std::function<Floats(int64_t)>& term_at) {
  Floats sum = zeros(size);
  for (int64_t i = 0; i < count; ++i) float_lanes::add(sum, term_at(i), sum);
  return sum;
}

Floats terms_along_rows(const PlainArithmetic& f, std::initializer_list<Tensor> factors,
                        Span rows) {
  const int64_t length = factors.begin()->size(-1);
  if (length <= rows.count) {
    // A lane for each row.
    std::vector<Tensor> columns;
    for (const Tensor& factor : factors) columns.push_back(factor.move_axis(-1, 0));
    const int64_t all_rows = length > 0 ? factors.begin()->count() / length : 0;
    return terms_of_each(f, rows.count, length, [&](int64_t j) {
      return product_of(f, columns, {j * all_rows + rows.begin, rows.count});
    });
  }
  // The lanes share one row.
  Floats sums(rows.count);
  for (int64_t row = 0; row < rows.count; ++row) {
    float& sum = sums.lanes[row] = 0;
    for (int64_t done = 0; done < length; done += kBlockSize) {
      const Span part{(rows.begin + row) * length + done, std::min(kBlockSize, length - done)};
      sum += float_lanes::sum_of_all(product_of(f, factors, part));
    }
  }
  return sums;
}

Floats SharedValue::value_inside(const Bounded& x) {
  Floats result(x.size());
  for (int64_t i = 0; i < x.size(); ++i) {
    const Number number = x[i];
    const auto value = static_cast<float>(number.mid);
    const bool is_inside = number.flags == 0 && std::abs(value - number.mid) <= number.radius;
    result.lanes[i] = is_inside ? value : NAN;
  }
  return result;
}

}  // namespace opsieve
