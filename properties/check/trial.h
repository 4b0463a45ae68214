#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/call.h"
#include "core/util/named.h"
#include "reference/bounds/profile.h"

namespace opsieve {

// An output as the device gave it.
struct Observed {
  std::string name;
  Tensor tensor;
  std::vector<double> values;

  Observed(std::string output, const Tensor& given);

  int64_t count() const { return std::ssize(values); }
  double operator[](int64_t i) const { return values[i]; }
  // The most that the final cast can have moved an element.
  double cast_error(int64_t i) const;
  // As "result[2, 0] = 256".
  std::string describe(int64_t i) const;
};

struct Answer {
  Named<Tensor> outputs;

  Observed operator[](std::string_view name) const { return {std::string(name), outputs.at(name)}; }
};

// One answered call, as an invariant sees it: inputs, outputs and the device, but no reference.
// An invariant that does not apply to the call returns without expecting anything.
class Trial {
 public:
  using Rerun = std::function<std::optional<Answer>(Call)>;

  Trial(const Call& answered, const Answer& outputs, const Profile& arithmetic, Rerun run)
      : call(answered), answer(outputs), profile(arithmetic), rerun(std::move(run)) {}

  const Call& call;
  const Answer& answer;
  const Profile& profile;
  // Makes another call. Empty if the device declines it.
  Rerun rerun;

  // The relative error of this many operations. The few more cover inputs that a narrow compute
  // type must round, and the invariant's own f64 arithmetic.
  double growth(double operations) const { return profile.growth(operations + 4); }
  // The greatest magnitude in an input, and at least 1; infinite if it holds NaN; 1 if absent.
  double reach_of(std::string_view input) const;
  // What underflow can do to a formula whose terms, with any of their factors left out, add up to
  // at most `reach`. Empty if it may overflow: laws of real numbers then no longer hold.
  std::optional<double> underflow_within(double reach) const;

  // The element must be the cast of a number within `slack` of `expected`.
  void expect_near(const Observed& y, int64_t i, double expected, double slack);
  // Before their casts, a[i] and factor * b[j] must lie within `slack` of each other.
  void expect_same(const Observed& a, int64_t i, const Observed& b, int64_t j, double slack,
                   double factor = 1);
  // The same, element by element.
  void expect_same(const Observed& a, const Observed& b,
                   const std::function<double(int64_t)>& slack_at);
  // Makes another call. In each output that both calls have, cut into `rows` rows, its row r must
  // be `factor` times row source(r) of this call. `slack_at` takes an output and an element of this
  // call.
  void expect_same_rows(const Call& twin, int64_t rows,
                        const std::function<double(const Observed&, int64_t)>& slack_at,
                        const std::function<int64_t(int64_t)>& source = std::identity(),
                        double factor = 1);
  // `describe` says what was found instead.
  template <class Describe>
  void expect(bool holds, Describe describe) {
    ++comparisons_;
    if (!holds && breach_.empty()) breach_ = describe();
  }

  bool applied() const { return comparisons_ > 0; }
  // The first expectation that failed, or empty.
  const std::string& breach() const { return breach_; }

 private:
  int64_t comparisons_ = 0;
  std::string breach_;
};

struct Invariant {
  // As "gradient sum conservation".
  std::string name;
  std::string statement;
  std::function<void(Trial&)> check;
  bool calls_again = true;
};

// Makes a check of a law that holds only where `Facts::of(trial)` gives something, as in a call
// that cannot overflow.
template <class Facts>
std::function<void(Trial&)> where_bounded(void (*law)(Trial&, const Facts&)) {
  return [law](Trial& trial) {
    if (const std::optional<Facts> facts = Facts::of(trial)) law(trial, *facts);
  };
}

// A dense tensor whose elements, in row-major order, are value_at(0), value_at(1), ...
Tensor tabulate(DType dtype, const Shape& shape, const std::function<double(int64_t)>& value_at);

}  // namespace opsieve
