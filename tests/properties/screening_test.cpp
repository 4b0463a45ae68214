// The plain evaluation spares most intervals of a large case, and must change no verdict.

#include <gtest/gtest.h>

#include <cmath>
#include <map>

#include "properties/check/comparison.h"
#include "properties/generate/generate.h"
#include "reference/bounds/allowed.h"
#include "reference/plain/float_lanes.h"
#include "tests/support/simd.h"
#include "tests/support/support.h"

namespace opsieve {
namespace {

// Makes both evaluations of every block, and holds each plain value to its interval.
class BothWays final : public Results {
 public:
  explicit BothWays(const Call& call) {
    for (const auto& [name, spec] : call.outputs)
      outputs_.set(name, Tensor::empty(spec.dtype, spec.shape));
  }

  const Tensor& output(std::string_view name) const override { return outputs_.at(name); }
  void expect(const Tensor& view, Span span, const Bounded& expected) override {
    const auto plain = plain_.find(view.data());
    if (plain == plain_.end()) return;
    for (int64_t i = 0; i < span.count; ++i) {
      const double value = plain->second.lanes[i];
      if (!std::isfinite(value)) continue;
      ++checked;
      if (std::abs(value - expected[i].mid) > expected[i].radius || !expected[i].can_be_finite())
        ++outside;
    }
  }

  int64_t checked = 0;
  int64_t outside = 0;

 private:
  void evaluate(const Tensor&, Span span, const Evaluation& plainly,
                const Evaluation& with_bounds) override {
    plainly(span);
    with_bounds(span);
    plain_.clear();
  }
  void screen(const Tensor& view, Span, const Floats& legal) override {
    plain_.insert_or_assign(view.data(), legal);
  }

  Named<Tensor> outputs_;
  std::map<const std::byte*, Floats> plain_;
};

// Gives a comparison the interval of every element.
class Unscreened final : public Results {
 public:
  explicit Unscreened(Comparison& comparison) : comparison_(comparison) {}

  const Tensor& output(std::string_view name) const override { return comparison_.output(name); }
  void expect(const Tensor& view, Span span, const Bounded& expected) override {
    comparison_.expect(view, span, expected);
  }

 private:
  Comparison& comparison_;
};

TEST(Screening, EveryPlainValueIsInsideItsInterval) {
  uint64_t seed = 0;
  on_each_simd_target([&](const std::string& target) {
    ++seed;
    for (const Subject& subject : catalog()) {
      int64_t checked = 0;
      for (int64_t index = 0; index < 150; ++index) {
        const Scope scope{.chip = Chip::ascend950, .breaks_cases = false, .max_bytes = 1 << 20};
        const Call call = make_call(subject.op, *nth_case(subject, scope, seed, index));
        if (subject.op.flaw(call)) continue;
        BothWays results(call);
        const Profile profile = profile_for(subject.op, call, {.chip = scope.chip});
        subject.op.formula(call, scope.chip, Arithmetic(profile), results);
        ASSERT_EQ(results.outside, 0) << subject.name() << " case " << index << " on " << target;
        checked += results.checked;
      }
      EXPECT_GT(checked, 5000) << subject.name();
    }
  });
}

TEST(Screening, ThePlainSigmoidIsInsideItsIntervalEverywhere) {
  const Arithmetic f({.sigmoid_by_tanh = false});
  const Tensor x = fill({Recipe::Kind::uniform, -100, 100}, DType::f32, {1 << 17});
  const Tensor near_zero = fill(Recipe::normal(2, 1), DType::f32, {1 << 17});
  on_each_simd_target([&](const std::string& target) {
    for (const Tensor& values : {x, near_zero}) {
      for (const Span span : blocks(values.count())) {
        const Bounded bounds = f.sigmoid(f.load(values, span));
        const Floats plain = PlainArithmetic().sigmoid(PlainArithmetic().load(values, span));
        for (int64_t i = 0; i < span.count; ++i) {
          ASSERT_LE(std::abs(plain.lanes[i] - bounds[i].mid), bounds[i].radius)
              << values.at(span.begin + i) << " on " << target;
        }
      }
    }
  });
}

TEST(Screening, OnlyTheRoundedValueIsAccepted) {
  on_each_simd_target([&](const std::string& target) {
    for (const DType dtype : {DType::f16, DType::bf16}) {
      for (uint32_t code = 0; code < 1 << 16; code += 7) {
        const double value = decode(dtype, reinterpret_cast<const std::byte*>(&code));
        Floats x(9);
        Floats actual(9);
        for (int64_t i = 0; i < x.size; ++i) {
          const double quarters = static_cast<double>(i - 4) / 4;
          x.set(i, static_cast<float>(value + quarters * format_of(dtype).spacing(value)));
          actual.set(i, static_cast<float>(value));
        }
        const Mask accepted = float_lanes::rounds_to(format_of(dtype), x, actual);
        for (int64_t i = 0; i < x.size; ++i) {
          const bool is_right = std::isfinite(value) && round_to(dtype, x.lanes[i]) == value;
          // The largest values of bf16 are left to their intervals.
          if (is_right && std::abs(value) > 1e30) continue;
          ASSERT_EQ(accepted[i], is_right)
              << x.lanes[i] << " as " << name_of(dtype) << " on " << target;
        }
      }
    }
  });
}

std::vector<std::string> evidence_of(const Comparison& comparison) {
  return transformed(comparison.failures(), [](const Failure& each) { return each.evidence; });
}

TEST(Screening, TheVerdictEqualsThatOfEveryInterval) {
  // Some answers are left right, and the others have a few or many elements one step off.
  constexpr std::array<int64_t, 3> kPeriods = {INT64_MAX, 4099, 37};
  int64_t turn = 0;
  Sabotaged device(
      [&](const Call&, Outcome& outcome) {
        const int64_t period = kPeriods[turn++ % kPeriods.size()];
        for (const auto& [name, output] : outcome.outputs) {
          for (int64_t i = period; i < output.count(); i += period)
            *output.address(i) ^= std::byte{1};
        }
      },
      "sim");
  for (const Subject& subject : catalog()) {
    int screened = 0;
    int failed = 0;
    for (int64_t index = 0; screened < 6; ++index) {
      const Scope scope{.chip = Chip::ascend950, .breaks_cases = false, .max_bytes = 32 << 20};
      const Case c = *nth_case(subject, scope, 0, index);
      const Named<OutputSpec> specs = subject.op.outputs(outline(c, subject.schema(), INT64_MAX));
      if (element_count(specs.begin()->second.shape) < 2 * kFewestElementsToScreen) continue;
      const Call call = make_call(subject.op, c);
      const Outcome outcome = device.run(call);
      if (outcome.status != Outcome::Status::answered) continue;
      const Profile profile = profile_for(subject.op, call, {.chip = scope.chip});
      Comparison fast(outcome.outputs, profile.ties);
      Comparison full(outcome.outputs, profile.ties);
      Unscreened every_interval(full);
      subject.op.formula(call, scope.chip, Arithmetic(profile), fast);
      subject.op.formula(call, scope.chip, Arithmetic(profile), every_interval);
      EXPECT_EQ(evidence_of(fast), evidence_of(full)) << subject.name() << " case " << index;
      EXPECT_EQ(fast.sharpness().elements, full.sharpness().elements);
      ++screened;
      failed += full.failures().empty() ? 0 : 1;
    }
    EXPECT_GT(failed, 0) << subject.name();
    EXPECT_LT(failed, screened) << subject.name();
  }
}

}  // namespace
}  // namespace opsieve
