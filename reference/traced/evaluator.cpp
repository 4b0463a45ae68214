#include "reference/traced/evaluator.h"

#include <algorithm>
#include <cmath>

namespace opsieve::traced {

void Evaluator::spend(int64_t bytes) {
  constexpr int64_t kMostBytes = int64_t{1} << 31;
  stop_if_cancelled();
  bytes_ += bytes;
  if (bytes_ > kMostBytes) throw TooLarge("the golden's bounds would take more than 2 GiB");
}

MatrixProduct::Rows MatrixProduct::rows_of(int64_t sum) const {
  if (!pairs.empty()) return {pairs[2 * sum], pairs[2 * sum + 1], 0};
  const int64_t first = sum / columns / rows * columns;
  return {sum / columns, first + sum % columns, first};
}

std::vector<Ids> MatrixProduct::factors_at(Span span, std::span<const int64_t> sums) const {
  std::vector<Ids> factors(2);
  for (int64_t term = span.begin, end = span.begin + span.count; term < end;) {
    const Rows own = rows_of(sums.empty() ? term / length : sums[term / length]);
    const int64_t run = std::min(length - term % length, end - term);
    const auto of_left = left.begin() + own.left * length + term % length;
    const auto of_right = right.begin() + own.right * length + term % length;
    factors[0].insert(factors[0].end(), of_left, of_left + run);
    factors[1].insert(factors[1].end(), of_right, of_right + run);
    term += run;
  }
  return factors;
}

void Evaluator::add_products(const MatrixProduct& product) {
  std::vector<int64_t> ends(product.count);
  for (int64_t i = 0; i < product.count; ++i) ends[i] = (i + 1) * product.length;
  add_totals(ends, [&](Span span) { return product.factors_at(span); }, false);
}

void Evaluator::add_list(const std::vector<Number>& numbers, Kind kind) {
  add_numbers(std::ssize(numbers), kind, [&](Span span) {
    return tabulate(span.count, [&](int64_t i) { return numbers[span.begin + i]; });
  });
}

std::vector<Number> Evaluator::numbers_of(const Ids& ids, std::optional<DType> cast) {
  std::vector<Number> numbers(ids.size());
  for (const Span span : blocks(std::ssize(ids))) {
    const Ids part = block_of(ids, span);
    const Bounded block = values(cast ? before_cast(part, *cast) : part);
    for (int64_t i = 0; i < span.count; ++i) numbers[span.begin + i] = block[i];
  }
  return numbers;
}

void Evaluator::add_values(const Tensor& values, bool are_whole) {
  const Kind kind = values.dtype == DType::boolean ? Kind::mask
                    : f_.holds_every(values.dtype) ? Kind::given
                                                   : Kind::wide;
  add_numbers(values.count(), kind, [&](Span span) {
    Bounded block(span.count);
    read_block(values, span, block.mids());
    std::fill_n(block.radii(), span.count, 0.0);
    for (int64_t i = 0; i < span.count; ++i) {
      if (!std::isfinite(block.mids()[i])) block.set(i, Number::exactly(block.mids()[i]));
    }
    return block;
  });
  if (are_whole) note_whole();
}

}  // namespace opsieve::traced
