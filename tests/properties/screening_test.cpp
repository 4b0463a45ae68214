// The plain evaluation spares most intervals of a large case, and must change no verdict.

#include <gtest/gtest.h>

#include <cmath>
#include <map>

#include "adapters/open.h"
#include "properties/check/comparison.h"
#include "properties/check/intervals.h"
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

// Keeps every interval of a formula over rows, in one of its two arithmetics.
class AllIntervals final : public Results {
 public:
  AllIntervals(const Operator& op, const Call& call, const Profile& profile, bool are_inner)
      : are_inner_(are_inner) {
    for (const auto& [name, spec] : call.outputs)
      outputs_.set(name, Tensor::empty(spec.dtype, spec.shape));
    op.formula(call, Chip::generic, Arithmetic(profile), *this);
  }

  const Tensor& output(std::string_view name) const override { return outputs_.at(name); }
  void expect(const Tensor&, Span span, const Bounded& expected) override {
    for (int64_t i = 0; i < span.count; ++i) numbers.push_back(expected[i]);
  }

  std::vector<Number> numbers;

 private:
  bool screen_rows(Span rows, const RowEvaluation& inside, const RowEvaluation&) override {
    if (are_inner_) inside(rows, *this);
    return are_inner_;
  }

  Named<Tensor> outputs_;
  bool are_inner_;
};

bool is_inside(const Number& inner, const Number& real) {
  if ((inner.flags & ~real.flags & kNonFinite) != 0) return false;
  // Both are computed in f64, which shows where a saturated gate gives them a common end.
  const double slack = 0x1p-50 * std::abs(real.mid) + 0x1p-28 * real.radius;
  return !inner.can_be_finite() || (real.can_be_finite() && inner.low() >= real.low() - slack &&
                                    inner.high() <= real.high() + slack);
}

TEST(Screening, EveryInnerIntervalIsInsideTheRealOne) {
  const Subject& subject = catalog().at("mhc_pre");
  const Scope scope{.chip = Chip::ascend950, .breaks_cases = false, .max_bytes = 2 << 20};
  int64_t index = 0;
  on_each_simd_target([&](const std::string& target) {
    int64_t narrower = 0;
    for (int cases = 0; cases < 60; ++index) {
      const Call call = make_call(subject.op, *nth_case(subject, scope, 0, index));
      const Profile profile = profile_for(subject.op, call, {.chip = scope.chip});
      if (subject.op.flaw(call) || !InnerArithmetic::suits(profile, call.input("phi").size(1)))
        continue;
      ++cases;
      const AllIntervals inner(subject.op, call, profile, true);
      const AllIntervals real(subject.op, call, profile, false);
      ASSERT_EQ(inner.numbers.size(), real.numbers.size());
      for (size_t i = 0; i < real.numbers.size(); ++i) {
        ASSERT_TRUE(is_inside(inner.numbers[i], real.numbers[i]))
            << "case " << index << ", interval " << i << " on " << target;
        narrower += inner.numbers[i].radius < real.numbers[i].radius ? 1 : 0;
      }
    }
    EXPECT_GT(narrower, 5000) << target;
  });
}

// With terms of one sign, the groups are as large as the terms, and the two radii nearly meet.
TEST(Screening, AnInnerSumLeavesRoomForItsOwnRounding) {
  const Arithmetic f({});
  const Tensor ones = fill(Recipe::constant(1), DType::f32, {1, 1100});
  on_each_simd_target([&](const std::string& target) {
    // The first is lost in every addition, and the second is exact.
    for (const double small : {0x1p-24, 0x1p-10}) {
      std::vector<double> values(ones.count(), small);
      values[0] = 1;
      const Tensor x = Tensor::of(DType::f32, ones.shape, values);
      const auto totals = [&](const auto& g) {
        return std::array{f.total(terms_of_product(g, {x, nullptr, ones}, {0, 1}, {0, 1})[0])[0],
                          f.total(terms_along_rows(g, {x, ones}, {0, 1}))[0]};
      };
      for (const size_t path : {0, 1}) {
        EXPECT_TRUE(is_inside(totals(InnerArithmetic(f))[path], totals(f)[path]))
            << small << " on " << target;
      }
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

TEST(Screening, AnAnswerOutsideTheInnerIntervalsIsHeldToTheRealOnes) {
  const Operator& op = catalog().at("mhc_pre").op;
  Case c{.op = "mhc_pre", .attributes = {{"out_flag", int64_t{1}}}};
  const auto add = [&](const char* name, DType dtype, const Shape& shape) {
    c.tensors.set(name, {dtype, constant_shape(shape), Recipe::normal(1, c.tensors.size())});
  };
  add("x", DType::bf16, {123, 4, 272});
  add("phi", DType::f32, {24, 1088});
  add("alpha", DType::f32, {3});
  add("bias", DType::f32, {24});
  const Call call = make_call(op, c);
  const Named<Tensor> answer = open_device("sim")->run(call).outputs;
  const Profile profile = profile_for(op, call, {});
  const auto failures = [&](bool is_screened) {
    Comparison comparison(answer, profile.ties);
    Unscreened every_interval(comparison);
    Results& results = is_screened ? static_cast<Results&>(comparison) : every_interval;
    op.formula(call, Chip::generic, Arithmetic(profile), results);
    return evidence_of(comparison);
  };
  EXPECT_TRUE(failures(true).empty());
  // One element of the last token goes to the end of its interval, and then just past it.
  each_expectation(op, call, {}, [&](const Expectation& each) {
    const Tensor& output = answer.at(each.output);
    if (each.output == "h_in" || each.index != output.count() - 1) return;
    const auto high = static_cast<float>(each.allowed.high);
    encode(output.dtype, std::nextafter(high, INFINITY), output.address(each.index));
    EXPECT_EQ(failures(true).size(), 1) << each.output;
    EXPECT_EQ(failures(true), failures(false));
    encode(output.dtype, high, output.address(each.index));
    EXPECT_TRUE(failures(true).empty()) << each.output;
  });
}

}  // namespace
}  // namespace opsieve
