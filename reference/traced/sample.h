#pragma once

#include <vector>

#include "reference/traced/evaluator.h"

namespace opsieve::traced {

// One run of a golden in Monte Carlo arithmetic. Each step is computed in f64, and its result is
// then moved at random by 64 times what a rounding could do. Errors that cancel in a real kernel
// cancel here too, which they never do in intervals.
//
// Sample 0 moves nothing. Samples 1 and 2 move every number in opposite directions, and so do 3
// and 4, so that one of each pair crosses any jump that is near. A number is unknown if it depends
// on an infinity, a NaN, an overflow or an undecided comparison.
class Sample final : public Evaluator {
 public:
  Sample(const Profile& profile, int index, const std::atomic<bool>* cancelled);

  // Later numbers are not moved, so that a loop that waits for convergence can end.
  void stop_moving() { direction_ = 0; }

  Id top() const override { return static_cast<Id>(points_.size()); }
  void add_numbers(int64_t count, Kind kind, const std::function<Bounded(Span)>& block_at) override;
  void add_link(int64_t count, Kind kind, Ids left, Ids right) override;
  void add_cast(int64_t count, Ids operand, DType dtype) override;
  void add_totals(const std::vector<int64_t>& ends, const FactorsAt& factors_at,
                  bool is_of_a_mean) override;
  Bounded values(const Ids& ids) override;
  Bounded operands(const Ids& ids) override;
  Ids before_cast(Ids ids, DType dtype) override;

 private:
  struct Point {
    // NaN if it is unknown.
    double value = 0;
    // The size of the last step's own error. The errors of earlier steps are in `value`.
    double radius = 0;
  };
  struct Cast {
    Id first;
    Id end;
    DType dtype;
    Ids operand;
  };

  static Point point_of(const Number& number);
  void make_room(int64_t count);
  // With the value moved within the radius.
  Point read(Id id) const;
  Point sum(const Point& a, const Point& b) const;
  Point product(const Point& a, const Point& b) const;
  bool is_small_integer(const Point& point) const;

  std::vector<Point> points_;
  std::vector<Cast> casts_;
  uint64_t stream_;
  double direction_;
  double unit_;
  double underflow_;
  // Two numbers between these multiply with no underflow and no overflow.
  double tiny_;
  double huge_;
};

}  // namespace opsieve::traced
