#pragma once

#include <atomic>
#include <functional>
#include <span>
#include <vector>

#include "core/tensor.h"
#include "core/util/error.h"
#include "reference/bounds/arithmetic.h"

namespace opsieve::traced {

// Names one number of a golden's run. The golden's tensors hold these, so PyTorch moves them as it
// would the values. A negative one stands for the number's negative.
using Id = int32_t;
using Ids = std::vector<Id>;

inline constexpr Id kZero = 0;
inline constexpr Id kOne = 1;
// As in memory that nothing has written.
inline constexpr Id kAnything = 2;

// Python gets integers as they are, and floating values as ids alone.
inline bool is_bounded(DType dtype) { return is_float(dtype) || is_float8(dtype); }

// A part of a list of ids. A list of one stands for that id everywhere.
inline Ids block_of(std::span<const Id> ids, Span span) {
  if (ids.size() == 1) return Ids(span.count, ids[0]);
  return {ids.begin() + span.begin, ids.begin() + span.begin + span.count};
}

// The block of number_at(0) to number_at(count - 1).
template <class NumberAt>
Bounded tabulate(int64_t count, NumberAt number_at) {
  Bounded block(count);
  for (int64_t i = 0; i < count; ++i) block.set(i, number_at(i));
  return block;
}

// Holds every number of one run of a golden, and does its arithmetic. A Tape derives intervals,
// and a Sample takes one random value for each rounding. Every method throws InputError once the
// numbers pass 2 GiB, or the run is cancelled.
class Evaluator {
 public:
  enum class Kind : uint8_t {
    plain,
    given,  // an exact value, as an input has it
    wide,   // the same, but the compute type may have to round it
    mask,   // a truth value
    sum,
    product,
    total,  // a sum that is kept as the tally of its terms
    cast,
  };
  // Gives the factors of a block of terms.
  using FactorsAt = std::function<std::vector<Ids>(Span)>;

  Evaluator(const Profile& profile, const std::atomic<bool>* cancelled)
      : f_(profile), cancelled_(cancelled) {}
  Evaluator(const Evaluator&) = delete;
  Evaluator& operator=(const Evaluator&) = delete;
  virtual ~Evaluator() = default;

  const Arithmetic& arithmetic() const { return f_; }
  // The id that the next number gets. Each add_ method gives its numbers the next ids.
  virtual Id top() const = 0;

  void add_values(const Tensor& values);
  virtual void add_numbers(int64_t count, Kind kind,
                           const std::function<Bounded(Span)>& block_at) = 0;
  // `kind` is sum or product.
  virtual void add_link(int64_t count, Kind kind, Ids left, Ids right) = 0;
  virtual void add_cast(int64_t count, Ids operand, DType dtype) = 0;
  // Sum i takes the terms from ends[i - 1] to ends[i]. A kernel may divide the terms of a mean by
  // their number as it goes.
  virtual void add_totals(const std::vector<int64_t>& ends, const FactorsAt& factors_at,
                          bool is_of_a_mean) = 0;

  // These take at most a block of ids.
  virtual Bounded values(const Ids& ids) = 0;
  // The same, as arithmetic reads them.
  virtual Bounded operands(const Ids& ids) = 0;
  // The same, for a function that has a pole at zero.
  virtual Bounded divisors(const Ids& ids) { return operands(ids); }
  // Whether it is a zero whose sign is certain to be +. Kernels often lose the sign of -0.
  virtual bool is_plus_zero(Id /*id*/) { return false; }
  // With any last cast to this dtype undone: an output's own cast is the comparison's to make.
  virtual Ids before_cast(Ids ids, DType dtype) = 0;

 protected:
  void spend(int64_t bytes);
  void stop_if_cancelled() const {
    if (cancelled_ != nullptr && *cancelled_) throw InputError("interrupted");
  }

 private:
  Arithmetic f_;
  const std::atomic<bool>* cancelled_;
  int64_t bytes_ = 0;
};

}  // namespace opsieve::traced
