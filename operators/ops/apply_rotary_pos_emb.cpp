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
  return {{.name = "apply_rotary_pos_emb"}, {torch, aclnn}};
}

}  // namespace opsieve::operators
