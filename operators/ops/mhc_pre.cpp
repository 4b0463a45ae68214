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
  return {{.name = "mhc_pre"}, {torch, aclnn}};
}

}  // namespace opsieve::operators
