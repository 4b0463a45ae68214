#pragma once

#include <initializer_list>
#include <vector>

#include "reference/bounds/arithmetic.h"
#include "reference/bounds/reductions.h"

namespace opsieve {

// Arithmetic whose intervals lie inside the real ones, so a value that they allow is right. Only
// its long sums differ: they are added up in plain f32, in one pass.
class InnerArithmetic : public Arithmetic {
 public:
  explicit InnerArithmetic(const Arithmetic& f) : Arithmetic(f) {}

  // Whether sums of this many terms have such intervals.
  static bool suits(const Profile& profile, int64_t length);
};

// As those of reductions.h. Where terms are not finite or mostly zero, they give the real bounds.
Terms terms_along_rows(const InnerArithmetic& f, std::initializer_list<Tensor> factors, Span rows);
std::vector<Terms> terms_of_product(const InnerArithmetic& f, const MatrixProduct& product,
                                    Span rows, Span columns);

}  // namespace opsieve
