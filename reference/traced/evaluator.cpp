#include "reference/traced/evaluator.h"

#include <algorithm>
#include <cmath>

namespace opsieve::traced {

void Evaluator::spend(int64_t bytes) {
  constexpr int64_t kMostBytes = int64_t{1} << 31;
  stop_if_cancelled();
  bytes_ += bytes;
  if (bytes_ > kMostBytes) throw InputError("the golden's bounds would take more than 2 GiB");
}

void Evaluator::add_values(const Tensor& values) {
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
}

}  // namespace opsieve::traced
