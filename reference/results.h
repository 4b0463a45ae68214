#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "core/util/named.h"
#include "reference/bounds/arithmetic.h"
#include "reference/plain/inner_arithmetic.h"
#include "reference/plain/plain_arithmetic.h"

namespace opsieve {

// In a smaller output, every element gets its interval.
inline constexpr int64_t kFewestElementsToScreen = 1 << 15;

// The elements of a large output that need intervals, once a plain evaluation has been compared
// with the device's answer.
struct Screening {
  // In row-major order. The first `measured` are a fair sample, and the others differed.
  std::vector<int32_t> elements;
  int64_t measured = 0;
  // Those that differed too, but less, and for which there was no time.
  int64_t passed_over = 0;
};

// Whether a formula may screen a whole output itself. If so, how long it looks for further wrong
// elements once it has found one.
enum class Screen : uint8_t { never, briefly, thoroughly };

// Receives a formula's intervals a block at a time, so that no expected tensor is ever stored.
class Results {
 public:
  virtual ~Results() = default;

  // Dense. The formula takes views of it, and reads only `answer`.
  virtual const Tensor& output(std::string_view name) const = 0;
  // The blocks of a formula's outermost loop. Where threads share a case, each gets some of them.
  virtual std::vector<Span> share_of(int64_t count) { return blocks(count); }
  // Each element of each output must be given exactly once.
  virtual void expect(const Tensor& view_of_output, Span span, const Bounded& expected) = 0;
  // Only from the body of `block`.
  void expect(const Tensor& view_of_output, Span span, const Floats& legal) {
    screen(view_of_output, span, legal);
  }

  // The device's outputs, dense, if there are any. They show which way it broke its ties.
  virtual const Named<Tensor>* answer() const { return nullptr; }
  // With the answer, the intervals would have been narrower.
  virtual void note_open_tie() {}
  // Unless it is `never`, the formula may call expect_screened.
  virtual Screen how_to_screen() const { return Screen::never; }
  virtual void expect_screened(std::string_view /*output*/, const Screening&,
                               const std::vector<Number>&) {}

  // Calls body(arithmetic, span), which calls `expect` for that span of views of one output. The
  // arithmetic may be plain at first, and then `f` only for the elements that the plain values
  // leave in doubt.
  template <class Body>
  void block(const Arithmetic& f, const Tensor& view_of_output, Span span, const Body& body) {
    if (!PlainArithmetic::suits(f.profile())) return body(f, span);
    evaluate(
        view_of_output, span, [&](Span part) { body(PlainArithmetic(), part); },
        [&](Span part) { body(f, part); });
  }
  // The same, for each block of a formula's outermost loop.
  template <class Body>
  void each_block(const Arithmetic& f, const Tensor& view_of_output, const Body& body) {
    for (const Span span : share_of(view_of_output.count())) block(f, view_of_output, span, body);
  }
  // For a formula whose outputs all have `count` rows, each from sums of `length` terms. Calls
  // body(arithmetic, rows, results), which gives those results every element of those rows. The
  // arithmetic may be inner at first, and then `f` only if that leaves an element in doubt.
  template <class Body>
  void each_block_of_rows(const Arithmetic& f, int64_t count, int64_t length, const Body& body) {
    const RowEvaluation inside = [&](Span rows, Results& to) {
      body(InnerArithmetic(f), rows, to);
    };
    const RowEvaluation with_bounds = [&](Span rows, Results& to) { body(f, rows, to); };
    const bool has_inner = InnerArithmetic::suits(f.profile(), length);
    for (const Span rows : share_of(count)) {
      if (!has_inner || !screen_rows(rows, inside, with_bounds)) with_bounds(rows, *this);
    }
  }

 protected:
  using Evaluation = std::function<void(Span)>;
  using RowEvaluation = std::function<void(Span, Results&)>;

  virtual void evaluate(const Tensor&, Span span, const Evaluation& /*plainly*/,
                        const Evaluation& with_bounds) {
    with_bounds(span);
  }
  // Takes what `plainly` gives.
  virtual void screen(const Tensor&, Span, const Floats&) {}
  // True if it has found every element of the rows right.
  virtual bool screen_rows(Span, const RowEvaluation& /*inside*/,
                           const RowEvaluation& /*with_bounds*/) {
    return false;
  }
};

}  // namespace opsieve
