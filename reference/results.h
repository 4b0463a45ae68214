#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "reference/bounds/arithmetic.h"
#include "reference/plain/plain_arithmetic.h"

namespace opsieve {

// Receives a formula's intervals a block at a time, so that no expected tensor is ever stored.
class Results {
 public:
  virtual ~Results() = default;

  // Dense. The formula takes views of it, and never reads it.
  virtual const Tensor& output(std::string_view name) const = 0;
  // The blocks of a formula's outermost loop. Where threads share a case, each gets some of them.
  virtual std::vector<Span> share_of(int64_t count) { return blocks(count); }
  // Each element of each output must be given exactly once.
  virtual void expect(const Tensor& view_of_output, Span span, const Bounded& expected) = 0;
  // Only from the body of `block`.
  void expect(const Tensor& view_of_output, Span span, const Floats& legal) {
    screen(view_of_output, span, legal);
  }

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

 protected:
  using Evaluation = std::function<void(Span)>;

  virtual void evaluate(const Tensor&, Span span, const Evaluation& /*plainly*/,
                        const Evaluation& with_bounds) {
    with_bounds(span);
  }
  // Takes what `plainly` gives.
  virtual void screen(const Tensor&, Span, const Floats&) {}
};

}  // namespace opsieve
