#pragma once

#include <atomic>
#include <functional>
#include <optional>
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

// The bounds of a case would take too much memory or time.
struct TooLarge : InputError {
  explicit TooLarge(std::string_view cause) : InputError("{}", cause) {}
};

// Python gets integers as they are, and floating values as ids alone.
inline bool is_bounded(DType dtype) { return is_float(dtype) || is_float8(dtype); }

inline bool is_16_bit_float(DType dtype) { return is_float(dtype) && size_of(dtype) == 2; }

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

// Dot products of the rows of two operands, which are all of one length.
struct MatrixProduct {
  struct Rows {
    int64_t left;
    int64_t right;
    // No later sum takes a row of the right operand before this one.
    int64_t first_of_batch;
  };

  Ids left;
  Ids right;
  int64_t length = 0;
  int64_t count = 0;
  // Each batch multiplies this many rows of the left with this many of the right.
  int64_t rows = 0;
  int64_t columns = 0;
  // Or else these are the two rows of each sum.
  Ids pairs;

  Rows rows_of(int64_t sum) const;
  // The two factors of a block of the terms of `sums`, or of all sums if that is empty.
  std::vector<Ids> factors_at(Span span, std::span<const int64_t> sums = {}) const;
};

// Holds every number of one run of a golden, and does its arithmetic. A Tape derives intervals,
// and a Sample takes one random value for each rounding. Every method throws TooLarge once the
// numbers pass 2 GiB, and InputError once the run is cancelled.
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
    whole,   // a whole number by the way that it was made, as a floor is
    power,   // an exponential
    share,   // an element of a softmax
    log2,    // a logarithm to base 2
    choice,  // an index that a tie leaves open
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

  // The values of a floating input are whole numbers only by chance.
  void add_values(const Tensor& values, bool are_whole = false);
  void add_list(const std::vector<Number>& numbers, Kind kind);
  virtual void add_numbers(int64_t count, Kind kind,
                           const std::function<Bounded(Span)>& block_at) = 0;
  // `kind` is sum or product.
  virtual void add_link(int64_t count, Kind kind, Ids left, Ids right) = 0;
  virtual void add_cast(int64_t count, Ids operand, DType dtype) = 0;
  // Sum i takes the terms from ends[i - 1] to ends[i]. A kernel may divide the terms of a mean by
  // their number as it goes.
  virtual void add_totals(const std::vector<int64_t>& ends, const FactorsAt& factors_at,
                          bool is_of_a_mean) = 0;
  virtual void add_products(const MatrixProduct& product);
  virtual void add_softmax(const Ids& scores, int64_t length) = 0;
  // The results of an operation that has no bounds, as Python computed them from `probe`, and how
  // far from them the same operation in f32 came out.
  virtual void add_estimates(std::span<const double> values, std::span<const double> errors) = 0;
  // For the numbers that were added last: what a selection took, or a logarithm's operands.
  virtual void note_sources(const Ids& /*sources*/) {}
  virtual void note_whole() {}

  // With `cast`, as they were before any last cast to that dtype.
  std::vector<Number> numbers_of(const Ids& ids, std::optional<DType> cast = {});
  // The number that this one is a copy of, through selections that were decided.
  virtual Id origin(Id id, bool /*through_casts*/) { return id; }
  // If it is the log2 of a number, or the negative of that: the number.
  virtual std::optional<Id> operand_of_log2(Id /*id*/) { return std::nullopt; }
  virtual bool are_whole(const Ids& /*ids*/) { return false; }
  // For a zero: whether its sign is that of its midpoint.
  virtual bool knows_sign(Id /*id*/) { return true; }
  // One value that the number may have.
  virtual double probe(Id id) = 0;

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
