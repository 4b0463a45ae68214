#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "reference/traced/evaluator.h"

namespace opsieve::traced {

// Runs of a golden in Monte Carlo arithmetic. Each step is computed in f64, and its result is
// then moved at random by 64 times what a rounding could do. Errors that cancel in a real kernel
// cancel here too, which they never do in intervals.
//
// Sample 0 moves nothing. Samples 1 and 2 move every number in opposite directions, and so do 3
// and 4, so that one of each pair crosses any jump that is near. A number is unknown if it depends
// on a NaN, an overflow, an undecided comparison or a divisor that is mostly rounding error.
class Sample final : public Evaluator {
 public:
  Sample(const Profile& profile, const std::atomic<bool>* cancelled);

  // Forgets every number, and keeps their memory.
  void start(int index);
  // Later numbers are not moved, so that a loop that waits for convergence can end.
  void stop_moving() { direction_ = 0; }

  Id top() const override { return static_cast<Id>(points_.size()); }
  void add_numbers(int64_t count, Kind kind, const std::function<Bounded(Span)>& block_at) override;
  void add_link(int64_t count, Kind kind, Ids left, Ids right) override;
  void add_cast(int64_t count, Ids operand, DType dtype) override;
  void add_totals(const std::vector<int64_t>& ends, const FactorsAt& factors_at,
                  bool is_of_a_mean) override;
  void add_softmax(const Ids& scores, int64_t length) override;
  void add_estimates(std::span<const double> values, std::span<const double> errors) override;
  double probe(Id id) override;
  Bounded values(const Ids& ids) override;
  Bounded operands(const Ids& ids) override;
  Bounded divisors(const Ids& ids) override;
  Ids before_cast(Ids ids, DType dtype) override;

 private:
  struct Point {
    // NaN if it is unknown.
    double value = 0;
    // What the value would be if nothing had been moved.
    double unmoved = 0;
    // The size of the last step's own error. The errors of earlier steps are in `value`.
    double radius = 0;
    // For an exact sum, the total size of its terms. A kernel may add them to a later term one by
    // one, and then it rounds.
    double terms = 0;

    double size() const { return std::max(std::abs(value), terms); }
  };
  struct Cast {
    Id first;
    Id end;
    DType dtype;
    Ids operand;
  };

  void make_room(int64_t count);
  // The point, with its value moved at random within its radius.
  Point read(Id id) const;
  Point sum(const Point& a, const Point& b) const;
  Point product(const Point& a, const Point& b) const;
  bool is_small_integer(const Point& point) const;

  std::vector<Point> points_;
  size_t charged_points_ = 0;
  std::vector<Cast> casts_;
  uint64_t stream_ = 0;
  double direction_ = 0;
  bool gives_unmoved_ = false;
  Profile real_profile_;
  double unit_;
  double underflow_;
  // Two numbers between these multiply with no underflow and no overflow.
  double tiny_;
  double huge_;
};

}  // namespace opsieve::traced
