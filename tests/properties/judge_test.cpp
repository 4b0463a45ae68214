#include "properties/check/judge.h"

#include <gtest/gtest.h>

#include <cstring>

#include "core/case_file/case_file.h"
#include "properties/generate/generate.h"
#include "properties/generate/where.h"
#include "tests/support/support.h"

namespace opsieve {
namespace {

using Result = Verdict::Result;

// y = {2, 4, 257}, which is a tie in bf16.
Case dequantising(std::string_view dst_dtype = "bf16") {
  return case_of("anti_quant", fmt::format(R"("attributes": {{"dst_dtype": "{}"}}, "tensors": {{
      "x": {{"dtype": "int8", "shape": [3], "values": [1, 2, 1]}},
      "scale": {{"dtype": "f32", "shape": [3], "values": [2, 2, 257]}}}})",
                                           dst_dtype));
}

Verdict verdict_on(const Case& c, const Sabotaged::Change& change, const CheckConfig& config = {}) {
  Sabotaged device(change);
  return Judge(catalog(), device, config).judge(c, {.repeats = 1});
}

Sabotaged::Change setting(int64_t element, double value) {
  return [=](const Call&, Outcome& outcome) {
    alter(outcome, "y", [&](int64_t i, double old) { return i == element ? value : old; });
  };
}

Sabotaged::Change giving(const Outcome& other) {
  return [=](const Call&, Outcome& outcome) { outcome = other; };
}

TEST(Judge, OneStepOffIsAFailureWithItsEvidence) {
  const Failure failure = verdict_on(dequantising(), setting(1, 4.03125)).failures.at(0);
  EXPECT_EQ(failure.check, Check::value);
  EXPECT_EQ(failure.damage, DamageKind::slight);
  EXPECT_EQ(failure.evidence, "y[1] = 4.03, allowed 4 exactly (1 of 3 elements wrong)");
}

// Each operator, a subset, and the same said of the tensors that a device gets.
struct Subset {
  std::string op;
  std::vector<std::string> where;
  std::function<bool(const Call&)> has;
};

int64_t last_extent(const Call& call, std::string_view name) {
  const Tensor& tensor = call.input(name);
  return tensor.rank() > 0 ? tensor.size(-1) : 1;
}

TEST(Judge, NoCallLeavesTheSubsetWhateverItsCaseCallsItsSizes) {
  const std::vector<Subset> subsets = {
      {"anti_quant",
       {"L%16=0", "dtype=int8,int32", "scale.form=full"},
       [](const Call& call) {
         const int64_t packing = call.input("x").dtype == DType::int32 ? 8 : 1;
         const int64_t width = last_extent(call, "x") * packing;
         return width % 16 == 0 && last_extent(call, "scale") == width;
       }},
      {"apply_rotary_pos_emb",
       {"D=8", "dtype=f32", "Dc=D"},
       [](const Call& call) {
         return last_extent(call, "query") == 8 && last_extent(call, "key") == 8 &&
                last_extent(call, "cos") == 8 &&
                all_inputs(call, [](const Tensor& t) { return t.dtype == DType::f32; });
       }},
      {"mhc_pre",
       {"T%2=0", "n=2"},
       [](const Call& call) {
         const Tensor& x = call.input("x");
         return x.rank() >= 3 && x.size(-2) == 2 && element_count(leading(x.shape, 2)) % 2 == 0;
       }},
      {"swiglu_group_quant_backward",
       {"H%4=0"},
       [](const Call& call) { return last_extent(call, "grad_y") % 4 == 0; }},
      {"repeat_interleave_backward", {"dim=-1", "R=3"}, [](const Call& call) {
         return last_extent(call, "self") == 3;
       }}};
  for (const Subset& subset : subsets) {
    const Subject& subject = catalog().at(subset.op);
    Scope scope{.max_bytes = 1 << 13};
    for (const std::string& text : subset.where) scope.where.push_back(Condition::parse(text));
    scope = scope_for(subject, scope);
    int calls = 0;
    int strays = 0;
    Sabotaged device([&](const Call& call, Outcome&) {
      ++calls;
      strays += !subset.has(call);
    });
    const Judge judge(catalog(), device, {.where = {{subset.op, scope.where}}});
    for (int64_t index = 0; index < 300; ++index) {
      const Case c = nth_case(subject, scope, 0, index).value();
      ASSERT_TRUE(subset.has(outline(c, subject.schema()))) << case_json(c).text();
      judge.judge(c, Extras::all(subject));
      judge.judge(nth_case(subject, {.max_bytes = 1 << 13}, 0, index).value(), {});
    }
    EXPECT_GT(calls, 300) << subset.op;
    EXPECT_EQ(strays, 0) << subset.op;
  }
}

TEST(Judge, TheTargetDecidesATie) {
  EXPECT_EQ(verdict_on(dequantising(), setting(2, 258)).result, Result::passed);
  EXPECT_EQ(verdict_on(dequantising(), setting(2, 258), {Target::of(Chip::a2)}).result,
            Result::failed);
}

TEST(Judge, AMissingOrMisshapenOutputFails) {
  for (const Named<Tensor>& outputs :
       {Named<Tensor>{}, Named<Tensor>{{"y", Tensor::of(DType::f32, {3}, {2, 4, 257})}},
        Named<Tensor>{{"y", Tensor::of(DType::bf16, {1, 3}, {2, 4, 256})}}}) {
    EXPECT_EQ(verdict_on(dequantising(), giving(Outcome::answer(outputs))).failures.at(0).damage,
              DamageKind::shape);
  }
}

TEST(Judge, AnElementIsUnwrittenOnlyIfItFollowsBothPoisons) {
  const auto check_when = [](bool follows) {
    const auto leave_poison = [=](const Call& call, Outcome& outcome) {
      std::memset(outcome.outputs.at("y").address(1), follows ? call.poison : kFirstPoison, 2);
    };
    return verdict_on(dequantising(), leave_poison).failures.at(0).check;
  };
  EXPECT_EQ(check_when(true), Check::unwritten);
  EXPECT_EQ(check_when(false), Check::value);
}

TEST(Judge, TheContractDecidesWhatARefusalMeans) {
  const Sabotaged::Change refuse = giving(Outcome::refusal("no"));
  EXPECT_EQ(verdict_on(dequantising(), refuse).failures.at(0).check, Check::refused_valid);
  EXPECT_EQ(verdict_on(dequantising("f32"), refuse).result, Result::declined);
  EXPECT_EQ(verdict_on(dequantising("f32"), setting(0, 3)).result, Result::failed);
  EXPECT_EQ(verdict_on(dequantising("int8"), refuse).result, Result::rejected);
  EXPECT_EQ(verdict_on(dequantising("int8"), giving({})).failures.at(0).check,
            Check::accepted_invalid);
  EXPECT_EQ(
      verdict_on(dequantising("int8"), giving({}), {.skipped = {Check::accepted_invalid}}).result,
      Result::left_out);
  EXPECT_EQ(verdict_on(dequantising(), giving(Outcome::lack("no"))).result, Result::unsupported);
}

TEST(Judge, OtherBitsOnASecondCallFailOnlyWhereTheTargetPromisesTheSame) {
  int calls = 0;
  const auto wobble = [&](const Call& call, Outcome& outcome) {
    setting(2, ++calls % 2 == 0 ? 256 : 258)(call, outcome);
  };
  EXPECT_EQ(verdict_on(dequantising(), wobble).result, Result::passed);
  EXPECT_EQ(verdict_on(dequantising(), wobble, {{Chip::a2, {Chip::generic}}}).failures.at(0).check,
            Check::nondeterministic);
}

TEST(Judge, WhatAnInPlaceOperatorReturnsIsJudgedToo) {
  const Case c = case_of("apply_rotary_pos_emb", R"("tensors": {
      "query": {"dtype": "f32", "shape": [1, 1, 1, 2], "values": [1, 2]},
      "key": {"dtype": "f32", "shape": [1, 1, 1, 2], "values": [3, 4]},
      "cos": {"dtype": "f32", "shape": [1, 1, 1, 2], "values": [0, 0]},
      "sin": {"dtype": "f32", "shape": [1, 1, 1, 2], "values": [1, 1]}})");
  const auto returning = [&](const Shape& shape, const std::vector<double>& key) {
    return verdict_on(c, [&](const Call&, Outcome& outcome) {
      outcome.outputs.set(returned_name("key"), Tensor::of(DType::f32, shape, key));
    });
  };
  EXPECT_EQ(returning({1, 1, 1, 2}, {-4, 3}).result, Result::passed);
  EXPECT_EQ(returning({1, 1, 1, 2}, {3, 4}).failures.at(0).part, "returned key");
  EXPECT_EQ(returning({2}, {-4, 3}).failures.at(0).damage, DamageKind::shape);
}

// With few rows the reference runs during the call, and with many it is shared among threads.
TEST(Judge, MoreCoresChangeNoVerdict) {
  for (const int64_t rows : {5, 4100}) {
    const Case c = case_of("anti_quant", fmt::format(R"("tensors": {{
        "x": {{"dtype": "int8", "shape": [{}, 1031],
              "values": {{"recipe": "uniform", "low": -99, "high": 99, "seed": 1}}}},
        "scale": {{"dtype": "f32", "shape": [1031],
                  "values": {{"recipe": "normal", "deviation": 1, "seed": 2}}}}}})",
                                                     rows));
    for (const int64_t wrong : {int64_t{-1}, int64_t{0}, int64_t{1500}, rows * 1031 - 1}) {
      Sabotaged device([&](const Call&, Outcome& outcome) {
        if (wrong >= 0) encode(DType::f16, 999, outcome.outputs.at("y").address(wrong));
      });
      const Verdict alone = Judge(catalog(), device, {}).judge(c, {});
      const Verdict shared = Judge(catalog(), device, {}, {3, true}).judge(c, {});
      ASSERT_EQ(shared.result, wrong < 0 ? Result::passed : Result::failed);
      EXPECT_EQ(shared.sharpness.elements, rows * 1031);
      EXPECT_EQ(shared.sharpness.sharp, alone.sharpness.sharp);
      if (wrong >= 0) {
        EXPECT_EQ(shared.failures.at(0).evidence, alone.failures.at(0).evidence);
      }
    }
  }
}

}  // namespace
}  // namespace opsieve
