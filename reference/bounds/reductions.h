#pragma once

#include <initializer_list>
#include <vector>

#include "core/tensor.h"
#include "reference/bounds/arithmetic.h"

namespace opsieve {

// The terms term_at(0) to term_at(count - 1), of `size` lanes each.
template <class TermAt>
Terms terms_of_each(const Arithmetic& f, int64_t size, int64_t count, TermAt term_at) {
  std::vector<Term> batch;
  batch.reserve(kTermsAtOnce);
  const auto batch_from = [&](int64_t next) {
    batch.clear();
    while (next < count && batch.size() < kTermsAtOnce) batch.push_back(term_at(next++));
    return std::span<const Term>(batch);
  };
  Terms terms = f.terms(size, batch_from(0));
  for (int64_t next = kTermsAtOnce; next < count; next += kTermsAtOnce)
    f.add_all(terms, batch_from(next));
  return terms;
}

// Whether views of one shape are the same view twice.
bool is_square(std::span<const Tensor> factors);

// For views of one shape [..., n]: the n products of their elements along the last axis, for each
// of a block of rows.
Terms terms_along_rows(const Arithmetic& f, std::initializer_list<Tensor> factors, Span rows);

// The matrix product (x * gain) . weights^T.
struct MatrixProduct {
  Tensor x;            // [rows, n]
  const Tensor* gain;  // [n], or null
  Tensor weights;      // [columns, n]
  // The relative error of a unit that shortens each operand before it multiplies.
  double operand_error = 0;
};

// The terms of some columns of the product, for a block of rows. It is the same bound as
// terms_along_rows gives, but for judging exactness a block of terms at a time, and much faster.
std::vector<Terms> terms_of_product(const Arithmetic& f, const MatrixProduct& product, Span rows,
                                    Span columns);

}  // namespace opsieve
