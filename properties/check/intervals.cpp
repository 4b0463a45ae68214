#include "properties/check/intervals.h"

#include <cmath>

#include "core/refill.h"
#include "core/util/error.h"
#include "reference/traced/tracer.h"

namespace opsieve {
namespace {

constexpr int64_t kMostBlocks = 1024;
// With fewer, keeping the intervals costs about what working them out does.
constexpr int64_t kFewestInputElements = 1 << 11;

double exact_value(const Number& number) {
  if (number.can_be_finite()) return number.mid;
  if ((number.flags & kNaN) != 0) return NAN;
  return (number.flags & kPlusInfinity) != 0 ? HUGE_VAL : -HUGE_VAL;
}

// Takes a formula's blocks with no device's outputs to compare them with, and passes each on.
class BlockVisitor final : public Results {
 public:
  using Visit =
      std::function<void(const std::string& output, const Tensor& view, Span, const Bounded&)>;

  BlockVisitor(const Call& call, Visit visit, const Named<Tensor>* answer = nullptr)
      : visit_(std::move(visit)), answer_(answer) {
    for (const auto& [name, spec] : call.outputs)
      outputs_.set(name, Tensor::empty(spec.dtype, spec.shape));
  }

  const Tensor& output(std::string_view name) const override { return outputs_.at(name); }

  void expect(const Tensor& view, Span span, const Bounded& expected) override {
    for (const auto& [name, tensor] : outputs_) {
      if (tensor.storage == view.storage) visit_(name, view, span, expected);
    }
  }

  const Named<Tensor>* answer() const override { return answer_; }
  void note_open_tie() override { has_open_tie_ = true; }
  bool has_open_tie() const { return has_open_tie_; }

 private:
  Named<Tensor> outputs_;
  Visit visit_;
  const Named<Tensor>* answer_;
  bool has_open_tie_ = false;
};

}  // namespace

void each_expectation(const Operator& op, const Call& call, const Target& target,
                      const std::function<void(const Expectation&)>& visit,
                      const Named<Tensor>* answer) {
  const Profile profile = profile_for(op, call, target.profile);
  BlockVisitor visitor(
      call,
      [&](auto& output, auto& view, Span span, auto& expected) {
        for (int64_t i = 0; i < span.count; ++i) {
          visit({output, view.storage_index(span.begin + i), exact_value(expected[i]),
                 Allowed::after_cast(expected[i], view.dtype, profile.ties),
                 (expected.flags(i) & kUndefined) != 0});
        }
      },
      answer);
  op.formula(call, target.chip, Arithmetic(profile), visitor);
}

bool CachedIntervals::suits(const Operator& op, const Call& call) {
  const bool stays_readable =
      all_inputs(call, [](const Tensor& t) { return refill_of(t) == nullptr; });
  if (op.is_traced) return stays_readable && !traced::is_worth_screening(call);
  // Most elements of a larger output need no interval.
  return stays_readable && output_elements(call) < kFewestElementsToScreen &&
         call.input_elements() >= kFewestInputElements;
}

std::optional<CachedIntervals> CachedIntervals::of(const Operator& op, const Call& call,
                                                   const Target& target) {
  const Profile profile = profile_for(op, call, target.profile);
  CachedIntervals cached;
  BlockVisitor visitor(call, [&](auto& output, auto& view, Span span, auto& expected) {
    if (cached.blocks_.size() == kMostBlocks) throw Error("too many blocks to keep");
    cached.blocks_.push_back({output, view, span, expected.copy()});
  });
  try {
    op.formula(call, target.chip, Arithmetic(profile), visitor);
    return visitor.has_open_tie() ? std::nullopt : std::optional(std::move(cached));
  } catch (const Error&) {
    return std::nullopt;
  }
}

void CachedIntervals::give_to(Results& results) const {
  Tensor view;
  for (const Block& block : blocks_) {
    view = block.view;
    view.storage = results.output(block.output).storage;
    results.expect(view, block.span, block.expected);
  }
}

}  // namespace opsieve
