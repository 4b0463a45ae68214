#include "core/util/lists.h"
#include "operators/built_in.h"

namespace opsieve::operators {
namespace {

// Neither interface has a None for the limit: one of the numbers turns the clamp off.
Obstacle number_the_clamp(Call& call, const Dialect& dialect) {
  Value& limit = call.attributes.at("clamp_limit");
  if (is_none(limit)) {
    limit = dialect.clamp_off;
  } else if (round_to(DType::f32, std::get<double>(limit)) == dialect.clamp_off) {
    return Inexpressible{
        fmt::format("this install reads a clamp_limit of {} as no clamp", dialect.clamp_off)};
  }
  return {};
}

// CANN turns the clamp off with -1, and torch_npu's default for that is 0.
void drop_unused_clamp(StatedCall& call) {
  const Value* limit = call.attributes.find("clamp_limit");
  if (limit != nullptr && is_one_of(number_of(*limit), {0.0, -1.0}))
    call.attributes.erase("clamp_limit");
}

}  // namespace

Description swiglu_group_quant_backward() {
  const Function torch{.interface = Interface::torch,
                       .names = {"npu_swiglu_group_quant_backward"},
                       .parameters = {{"grad_y"},
                                      {"x"},
                                      keyword("weight"),
                                      keyword("y_origin"),
                                      keyword("group_index"),
                                      keyword("clamp_limit", 0.0)},
                       .results = {"grad_x", "grad_weight"},
                       .before_call = number_the_clamp,
                       .after_import = drop_unused_clamp};
  const Function aclnn{.names = {"aclnnSwigluGroupQuantGrad"},
                       .parameters = {{"grad_y"},
                                      {"x"},
                                      {"weight"},
                                      {"y_origin"},
                                      {"group_index"},
                                      {"clamp_limit"},
                                      output("grad_x"),
                                      output("grad_weight", 0)},
                       .before_call = number_the_clamp,
                       .after_import = drop_unused_clamp};
  return {{.name = "swiglu_group_quant_backward"}, {torch, aclnn}};
}

}  // namespace opsieve::operators
