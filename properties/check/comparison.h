#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "properties/check/check.h"
#include "properties/check/damage.h"
#include "reference/operator.h"

namespace opsieve {

// How much the intervals could tell.
struct Sharpness {
  int64_t elements = 0;
  // Those whose interval held one or two values.
  int64_t sharp = 0;
  // Those whose final interval, derived or estimated, could not have rejected a gross error.
  int64_t vague = 0;
  // Those that were held to an estimated bound, because the derived interval was too wide.
  int64_t estimated = 0;
  // Those that the golden never writes.
  int64_t undefined = 0;
  // Those of a large case that differed from a plain evaluation, but less than the ones that got
  // intervals; and the cases that had any.
  int64_t passed_over = 0;
  int64_t sampled_cases = 0;
  // Whether most elements of some output were vague, however sharp the other outputs were.
  bool has_vague_output = false;

  void add(const Sharpness& more);
};

// Judges a device's outputs against a formula's intervals, a block at a time. An element of a large
// output that equals the plain evaluation is right, and needs no interval. A sample of its blocks
// gets intervals anyway, and gives the sharpness of the whole output.
class Comparison final : public Results {
 public:
  // The outputs have the shapes and dtypes that the call defines, and are dense.
  Comparison(const Named<Tensor>& outputs, Ties ties, Screen screen = Screen::thoroughly);
  // Runs a built-in formula on several threads. Empty if an element is wrong: the pattern of the
  // damage is for one thread to find.
  static std::optional<Comparison> in_parallel(const Named<Tensor>& outputs, Ties ties, int threads,
                                               const std::function<void(Results&)>& formula);

  const Tensor& output(std::string_view name) const override { return outputs_.at(name).tensor; }
  std::vector<Span> share_of(int64_t count) override;
  void expect(const Tensor& view_of_output, Span span, const Bounded& expected) override;
  const Named<Tensor>* answer() const override { return &answer_; }
  Screen how_to_screen() const override { return screen_; }
  void expect_screened(std::string_view output, const Screening& screening,
                       const std::vector<Number>& expected) override;

  // After the formula. One for each output that has a wrong element.
  std::vector<Failure> failures() const;
  // The number of the element that such a failure shows.
  int64_t shown(std::string_view output) const { return outputs_.at(output).damage.shown(); }
  Sharpness sharpness() const;

 private:
  struct Output {
    Tensor tensor;
    Damage damage;
    // Of the sample, or of every element.
    Sharpness sharpness;
    // The elements outside the sample.
    int64_t unmeasured = 0;
  };
  // What the intervals of the present block are for.
  enum class Purpose : uint8_t { measuring, judging, settling_doubts };

  void evaluate(const Tensor& view, Span span, const Evaluation& plainly,
                const Evaluation& with_bounds) override;
  void screen(const Tensor& view, Span span, const Floats& legal) override;
  bool screen_rows(Span rows, const RowEvaluation& inside,
                   const RowEvaluation& with_bounds) override;
  bool has_damage() const;
  // Takes over the counts of another comparison of the same outputs, which found nothing wrong.
  void add(const Comparison& part);
  Output& owner_of(const Tensor& view);
  // `index_of` gives the number of a lane's element.
  template <class IndexOf>
  void judge(Output& output, Sharpness& sharpness, const Lanes& actual, const Bounded& expected,
             int64_t count, IndexOf index_of);

  Named<Tensor> answer_;
  Named<Output> outputs_;
  Ties ties_;
  Screen screen_;
  // It takes every one in `shares_` of the blocks, and this many pass before its next.
  int shares_ = 1;
  int to_pass_ = 0;
  Purpose purpose_ = Purpose::measuring;
  // The lanes of the present block that have equalled their plain values.
  Mask accepted_;
  // A kernel that rounds otherwise leaves most lanes in doubt. After such a block, this many get
  // their intervals at once, and twice as many the next time.
  int blocks_to_rest_ = 0;
  int last_rest_ = 0;
};

}  // namespace opsieve
