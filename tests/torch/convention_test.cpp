#include <gmock/gmock.h>

#include <cmath>

#include "adapters/soc.h"
#include "adapters/torch_errors.h"
#include "core/util/error.h"
#include "operators/dialect.h"
#include "operators/torch_call.h"

namespace opsieve::operators {
namespace {

using Status = Outcome::Status;
using testing::ElementsAre;

Call call_of(std::string op, const std::vector<std::string>& inputs, Named<Value> attributes) {
  Call call{.op = std::move(op), .attributes = std::move(attributes)};
  for (const std::string& name : inputs) call.inputs.set(name, Tensor::empty(DType::f32, {1}));
  return call;
}

Call swiglu(Value limit) {
  return call_of("swiglu_group_quant_backward", {"grad_y", "x"},
                 {{"clamp_limit", std::move(limit)}});
}

Call rope(const char* layout, const char* mode) {
  return call_of("apply_rotary_pos_emb", {"query", "key", "cos", "sin"},
                 {{"layout", layout}, {"rotary_mode", mode}});
}

Call anti_quant(DType x, Value dst, Value src, bool sqrt_mode = false) {
  Call call = call_of(
      "anti_quant", {"x", "scale"},
      {{"dst_dtype", std::move(dst)}, {"src_dtype", std::move(src)}, {"sqrt_mode", sqrt_mode}});
  call.inputs.at("x").dtype = x;
  return call;
}

std::string text_of(const Call& call, Dialect dialect = {}) {
  const auto encoded = encode_for_torch(call, dialect);
  const auto* torch_call = std::get_if<TorchCall>(&encoded);
  return torch_call != nullptr ? format_call(*torch_call) : std::get<Inexpressible>(encoded).reason;
}

TEST(Convention, NamesHifloat8OnlyWhereItHasACode) {
  const Dialect plain{.has_dtype_codes = false};
  EXPECT_EQ(text_of(anti_quant(DType::hifloat8, "f16", "hifloat8"), plain),
            "npu_anti_quant(x, scale)");
  for (const Call& call :
       {anti_quant(DType::int8, "f16", "hifloat8"), anti_quant(DType::hifloat8, "f16", "uint8")}) {
    EXPECT_EQ(text_of(call, plain), "no torch.dtype tells hifloat8 from uint8");
  }
}

TEST(Convention, RepeatsChoosesTheFunctionAndDimIsAlwaysGiven) {
  const std::string op = "repeat_interleave_backward";
  EXPECT_EQ(text_of(call_of(op, {"grad", "self"}, {{"repeats", int64_t{3}}, {"dim", {}}})),
            "repeat_interleave_backward_int(grad, self, 3, None)");
  EXPECT_EQ(
      text_of(call_of(op, {"grad", "self", "repeats"}, {{"repeats", {}}, {"dim", int64_t{-1}}})),
      "repeat_interleave_backward_tensor(grad, self, repeats, -1)");
}

TEST(Convention, AnArgumentAtItsDefaultIsLeftOut) {
  EXPECT_EQ(text_of(rope("BSND", "half")), "npu_apply_rotary_pos_emb(query, key, cos, sin)");
  EXPECT_EQ(text_of(rope("TND", "half")),
            R"(npu_apply_rotary_pos_emb(query, key, cos, sin, "TND"))");
  EXPECT_EQ(text_of(rope("BSND", "a\"\n")),
            R"(npu_apply_rotary_pos_emb(query, key, cos, sin, rotary_mode="a\"\n"))");
  EXPECT_EQ(text_of(call_of("mhc_pre", {"x", "phi", "alpha", "bias", "gamma"},
                            {{"norm_eps", 1e-6},
                             {"hc_eps", 1.0},
                             {"out_flag", int64_t{1}},
                             {"inner_precise", int64_t{0}}})),
            "npu_mhc_pre(x, phi, alpha, bias, gamma=gamma, hc_eps=1.0, out_flag=1)");
}

TEST(Convention, TheClampIsOffAtTheDialectsValueWhichIsThenNoLimit) {
  const std::string head = "npu_swiglu_group_quant_backward(grad_y, x";
  EXPECT_EQ(text_of(swiglu({})), head + ")");
  EXPECT_EQ(text_of(swiglu({}), {-1}), head + ", clamp_limit=-1.0)");
  EXPECT_EQ(text_of(swiglu(-1.0)), head + ", clamp_limit=-1.0)");
  EXPECT_EQ(text_of(swiglu(std::nan(""))), head + ", clamp_limit=float(\"nan\"))");
  EXPECT_EQ(text_of(swiglu(0.0), {-1}), head + ")");
  EXPECT_EQ(text_of(swiglu(0.0)), "this install reads a clamp_limit of 0 as no clamp");
  EXPECT_EQ(text_of(swiglu(1e-60)), "this install reads a clamp_limit of 0 as no clamp");
  EXPECT_EQ(text_of(swiglu(-1.0), {-1}), "this install reads a clamp_limit of -1 as no clamp");
}

TEST(Convention, DtypesAreTorchsOrElseTorchNpusCodes) {
  EXPECT_EQ(text_of(anti_quant(DType::int8, "f16", {})), "npu_anti_quant(x, scale)");
  EXPECT_EQ(text_of(anti_quant(DType::int32, "bf16", "int4x2")),
            "npu_anti_quant(x, scale, dst_dtype=torch.bfloat16, src_dtype=torch.quint4x2)");
  EXPECT_EQ(text_of(anti_quant(DType::hifloat8, int64_t{-10}, "hifloat8")),
            "npu_anti_quant(x, scale, dst_dtype=-10, src_dtype=290)");
}

TEST(Convention, ACallThatWouldMeanSomethingElseIsInexpressible) {
  EXPECT_EQ(text_of(anti_quant(DType::int8, "f16", {}, true)), "torch_npu has no sqrt_mode");
  EXPECT_EQ(text_of(anti_quant(DType::uint8, "f16", {})),
            "torch_npu would read the uint8 x as hifloat8");
  EXPECT_EQ(text_of(anti_quant(DType::int4x2, "f16", {})),
            "torch_npu would read the int4x2 x as hifloat8");
  EXPECT_EQ(text_of(call_of("softmax", {}, {})), "torch_npu has no function for softmax");
}

TEST(Convention, ResultsNameTheOutputsThatTheCallDefines) {
  Call call = swiglu({});
  call.outputs.set("grad_x", {});
  const auto results = std::get<TorchCall>(encode_for_torch(call)).results;
  EXPECT_THAT(results,
              ElementsAre(testing::FieldsAre("grad_x", false), testing::FieldsAre("", false)));
  call = rope("BSND", "half");
  call.outputs = {{"query", {.in_place = true}}, {"key", {.in_place = true}}};
  EXPECT_THAT(std::get<TorchCall>(encode_for_torch(call)).results,
              ElementsAre(testing::FieldsAre("query", true), testing::FieldsAre("key", true)));
}

// The clamp_off of each call, the probes included, that two calls make.
std::vector<double> dialects_tried(const std::function<Status(double)>& install) {
  ProbedDialect dialect;
  std::vector<double> tried;
  for (int i = 0; i < 2; ++i) {
    dialect.run(swiglu({}), [&](const Call&, const Dialect& in) {
      tried.push_back(in.clamp_off);
      return Outcome{install(in.clamp_off)};
    });
  }
  return tried;
}

TEST(ProbedDialect, ProbesOnceAndPrefersZero) {
  EXPECT_THAT(dialects_tried([](double) { return Status::answered; }), ElementsAre(0, 0, 0));
  EXPECT_THAT(
      dialects_tried([](double off) { return off < 0 ? Status::answered : Status::refused; }),
      ElementsAre(0, -1, -1, -1));
  EXPECT_THAT(dialects_tried([](double) { return Status::refused; }), ElementsAre(0, -1, 0, 0));
}

TEST(ProbedDialect, AProbeThatFaultsIsTheOutcomeAndSettlesNothing) {
  EXPECT_THAT(dialects_tried([](double) { return Status::crashed; }), ElementsAre(0, 0));
}

TEST(Errors, AreSortedByTheirCodeOrTheirWords) {
  const std::vector<std::pair<std::string, Status>> examples = {
      {"Input x must be 3D or 4D, but got 507035D", Status::refused},
      {"call aclnnMhcPre failed, error code is 161002", Status::refused},
      {"call aclnnAscendAntiQuant failed, error code is 561103", Status::refused},
      {"aclnnX or aclnnXGetWorkspaceSize not in libopapi.so, or", Status::unsupported},
      {"torch_npu.npu_mhc_pre requires CANN >= 9.0.0.", Status::unsupported},
      {"NPU out of memory. Tried to allocate 2.00 GiB", Status::exhausted},
      {"aclrtMalloc, error code is 207001", Status::exhausted},
      {"synchronize, error code is 507035", Status::crashed},
      {"ACL stream synchronize failed, error code:507015", Status::crashed},
      {"synchronize failed, error code: 507035", Status::crashed},
      {"The Inner error is reported as above. The process exits", Status::crashed},
      {"synchronize, error code is 507034", Status::timed_out},
  };
  for (const auto& [text, status] : examples) {
    const Outcome outcome = outcome_of_error(text);
    EXPECT_EQ(outcome.status, status) << text;
    EXPECT_EQ(outcome.device_faulted, status == Status::crashed || status == Status::timed_out);
  }
  EXPECT_THROW(outcome_of_error("synchronize, error code is 507010"), DeviceError);
}

TEST(Errors, LoseWhatDiffersFromRunToRun) {
  EXPECT_EQ(outcome_of_error("f:build/kernel.cpp:211 NPU function error: call aclnnX failed\n"
                             "[ERROR] 2026-02-09-17:11:34 (PID:465, Device:1, RankID:-1) ERR00100\n"
                             "EZ1001: [PID: 465] 2026-02-09-17:11:34.368.749 x is too wide\n")
                .message,
            "call aclnnX failed\nEZ1001: x is too wide");
}

TEST(Soc, NamesATargetOnlyForTheChipsThatHaveOne) {
  for (const char* soc : {"Ascend910B1", "Ascend910B4-1", "Ascend910_9391"}) {
    EXPECT_EQ(target_of_soc(soc), "a2");
  }
  EXPECT_EQ(target_of_soc("Ascend950PR_9599"), "950");
  for (const char* soc : {"Ascend910B", "Ascend910A", "Ascend310P3", ""}) {
    EXPECT_EQ(target_of_soc(soc), "");
  }
}

}  // namespace
}  // namespace opsieve::operators
