#include "operators/built_in.h"

namespace opsieve::operators {
namespace {

// BSH is torch_npu's older name for BSND. Every device knows the newer one.
void rope_from_torch(StatedCall& call) {
  Value* layout = call.attributes.find("layout");
  if (layout != nullptr && *layout == Value("BSH")) *layout = "BSND";
}

}  // namespace

Description apply_rotary_pos_emb() {
  const Schema schema{
      .name = "apply_rotary_pos_emb",
      .aliases = {"npu_apply_rotary_pos_emb", "aclnnApplyRotaryPosEmb", "aclnnApplyRotaryPosEmbV2"},
      .summary = "Rotary position embedding of query and key, in place",
      .formula = {"v = v * cos + rot(v) * sin on the first Dc elements of each head",
                  "half:       rot([v1, v2]) = [-v2, v1]",
                  "quarter:    rot([v1, v2, v3, v4]) = [-v2, v1, -v4, v3]",
                  "interleave: rot(v)[2i] = -v[2i+1];  rot(v)[2i+1] = v[2i]",
                  "layout orders the axes B, S, N and D; TND has T for B and S; BSH is BSND"},
      .tensors = {{"query", "[B, S, Nq, D]", "dtype", kernel_floats(), Role::in_place},
                  {"key", "[B, S, Nk, D]", "dtype", kernel_floats(), Role::in_place},
                  {"cos", "[B, S, 1, Dc]", "dtype", kernel_floats()},
                  {"sin", "[B, S, 1, Dc]", "dtype", kernel_floats()}},
      .attributes = {{.name = "layout",
                      .type = Type::axis_order,
                      .default_value = "BSND",
                      .options = {"BSND", "SBND", "BNSD", "TND"},
                      .same_axis = "ST"},
                     {"rotary_mode", Type::text, "half", {"half", "quarter", "interleave"}}},
      .outputs = {{"query", "[B, S, Nq, D]", "in place"}, {"key", "[B, S, Nk, D]", "in place"}},
      .implied_dims = {{"B", "1"}, {"S", "T"}, {"T", "B*S"}, {"Dc", "D"}},
      .twins = {{"query", "key"}, {"Nq", "Nk"}},
      .broadcasts = {{"cos", "B"}}};
  const Function torch{.interface = Interface::torch,
                       .names = {"npu_apply_rotary_pos_emb"},
                       .parameters = {{"query"},
                                      {"key"},
                                      {"cos"},
                                      {"sin"},
                                      {"layout", "BSND"},
                                      keyword("rotary_mode", "half")},
                       .results = {"query", "key"},
                       .after_import = rope_from_torch};
  const Function aclnn{
      .names = {"aclnnApplyRotaryPosEmbV2", "aclnnApplyRotaryPosEmb"},
      .parameters = {
          {"query"},
          {"key"},
          {"cos"},
          {"sin"},
          {.name = "layout",
           .codes = {{"BSND", 1}, {"BSH", 1}, {"SBND", 2}, {"BNSD", 3}, {"TND", 4}}},
          {.name = "rotary_mode", .default_value = "half", .since = "aclnnApplyRotaryPosEmbV2"}}};
  return {schema, {torch, aclnn}};
}

}  // namespace opsieve::operators
