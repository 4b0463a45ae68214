#include "core/util/lists.h"
#include "operators/built_in.h"

namespace opsieve::operators {
namespace {

Obstacle mhc_pre_for_aclnn(Call& call, const Dialect&) {
  if (is_one_of(call.attribute<int64_t>("out_flag"), {0, 1})) return {};
  return Inexpressible{"aclnn has no out_flag: the optional outputs are given or not"};
}

void mhc_pre_from_cann(StatedCall& call) {
  if (call.outputs.contains("inv_rms") && !call.attributes.contains("out_flag"))
    call.attributes.set("out_flag", int64_t{1});
}

}  // namespace

Description mhc_pre() {
  const Schema schema{
      .name = "mhc_pre",
      .aliases = {"npu_mhc_pre", "aclnnMhcPre", "aclnnMhcPreV2"},
      .summary = "The gates and the mixed input of a manifold-constrained hyper-connection",
      .formula = {"v = x flattened to n*D;  K = n*n + 2*n with 3 alphas, or 2*n with 2",
                  "inv_rms = 1 / sqrt(mean(v^2) + norm_eps)",
                  "h_mix   = (v * gamma) . phi^T;  w = h_mix * inv_rms",
                  "h_pre   = sigmoid(w[:n] * alpha[0] + bias[:n]) + hc_eps",
                  "h_post  = 2 * sigmoid(w[n:2n] * alpha[1] + bias[n:2n])",
                  "          with 2 alphas, hc_eps may be added to all of h_post",
                  "h_res   = w[2n:] * alpha[2] + bias[2n:]",
                  "h_in    = sum of h_pre[i] * x[i] over i"},
      .tensors = {{"x", "[T..., n, D]", "dtype", {DType::f16, DType::bf16}},
                  {"phi", "[K, n*D]", "parameter_dtype", {DType::f32}},
                  {"alpha", "[A]", "parameter_dtype", {DType::f32}},
                  {"bias", "[K]", "parameter_dtype", {DType::f32}},
                  {"gamma", "[n, D]", "parameter_dtype", {DType::f32}, Role::data, true}},
      .attributes = {{"norm_eps", Type::real, 1e-6, {1e-6, 1.0}},
                     {"hc_eps", Type::real, 1e-6, {1e-6, 1.0}},
                     {"out_flag", Type::integer, int64_t{0}, {int64_t{0}, int64_t{1}}},
                     {"inner_precise", Type::integer, int64_t{0}, {int64_t{0}, int64_t{1}}}},
      .outputs = {{"h_in", "[T..., D]", "in x's dtype"},
                  {"h_post", "[T..., n]", "f32"},
                  {"h_res", "[T..., n, n]", "f32; only with 3 alphas"},
                  {"inv_rms", "[T...]", "f32; only with out_flag 1"},
                  {"h_mix", "[T..., K]", "f32; only with out_flag 1"},
                  {"h_pre", "[T..., n]", "f32; only with out_flag 1"}}};
  const Function torch{.interface = Interface::torch,
                       .names = {"npu_mhc_pre"},
                       .parameters = {{"x"},
                                      {"phi"},
                                      {"alpha"},
                                      {"bias"},
                                      keyword("gamma"),
                                      keyword("norm_eps", 1e-6),
                                      keyword("hc_eps", 1e-6),
                                      keyword("out_flag", int64_t{0}),
                                      keyword("inner_precise", int64_t{0})},
                       .results = {"h_in", "h_post", "h_res", "inv_rms", "h_mix", "h_pre"}};
  const Function aclnn{.names = {"aclnnMhcPreV2", "aclnnMhcPre"},
                       .parameters = {{"x"},
                                      {"phi"},
                                      {"alpha"},
                                      {"bias"},
                                      {"gamma"},
                                      {"norm_eps"},
                                      {"hc_eps"},
                                      {.name = "inner_precise",
                                       .default_value = int64_t{0},
                                       .aliases = {"op_impl_mode"},
                                       .since = "aclnnMhcPreV2"},
                                      output("h_in"),
                                      output("h_post"),
                                      output("h_res", 1),
                                      output("inv_rms"),
                                      output("h_mix"),
                                      output("h_pre")},
                       .before_call = mhc_pre_for_aclnn,
                       .after_import = mhc_pre_from_cann};
  return {schema, {torch, aclnn}};
}

}  // namespace opsieve::operators
