#include "core/util/lists.h"
#include "operators/built_in.h"

namespace opsieve::operators {
namespace {

// Neither interface has a None for the limit: one of the numbers turns the clamp off.
Obstacle clamp_limit_as_number(Call& call, const Dialect& dialect) {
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

// One row of ones, of a documented width, with the clamp off. A clamp at 0 would make all its
// gradients 0.
Call unclamped_probe() {
  constexpr int64_t kWidth = 512;
  const auto ones = [](int64_t width) {
    return Tensor::of(DType::f32, {1, width}, std::vector<double>(width, 1));
  };
  return {.op = "swiglu_group_quant_backward",
          .inputs = {{"grad_y", ones(kWidth)}, {"x", ones(2 * kWidth)}},
          .attributes = {{"clamp_limit", {}}},
          .outputs = {{"grad_x", {DType::f32, {1, 2 * kWidth}}}}};
}

}  // namespace

Description swiglu_group_quant_backward() {
  const Schema schema{
      .name = "swiglu_group_quant_backward",
      .aliases = {"npu_swiglu_group_quant_backward", "swiglu_group_quant_grad",
                  "aclnnSwigluGroupQuantGrad"},
      .summary = "The gradient of a clamped, row-weighted SwiGLU",
      .formula = {"x = [a | b];  a' = min(a, c);  b' = clamp(b, -c, c);  s = sigmoid(a')",
                  "da = grad_y * weight * b' * s * (1 + a' * (1 - s))   where a < c, else 0",
                  "db = grad_y * weight * a' * s                        where |b| < c, else 0",
                  "grad_weight = sum of grad_y * y_origin over a row",
                  "rows from sum(group_index) on are 0; c is clamp_limit, and none turns it off"},
      .tensors = {{"grad_y", "[T..., H]", "dtype", kernel_floats()},
                  {"x", "[T..., 2*H]", "dtype", kernel_floats()},
                  {"weight", "[T..., 1]", "weight_dtype", {DType::f32}, Role::data, true},
                  {"y_origin", "[T..., H]", "dtype", kernel_floats(), Role::data, true},
                  {"group_index", "[G]", "group_dtype", {DType::int64}, Role::counts, true}},
      .attributes = {{"clamp_limit", Type::real, {}, {1.0, 5.0}}},
      .outputs = {{"grad_x", "[T..., 2*H]", "[da | db], in x's dtype"},
                  {"grad_weight", "[T..., 1]", "shaped like weight, f32; only with weight"}},
      .implied_dims = {{"T", "1"}}};
  const Function torch{.interface = Interface::torch,
                       .names = {"npu_swiglu_group_quant_backward"},
                       .parameters = {{"grad_y"},
                                      {"x"},
                                      keyword("weight"),
                                      keyword("y_origin"),
                                      keyword("group_index"),
                                      keyword("clamp_limit", 0.0)},
                       .results = {"grad_x", "grad_weight"},
                       .before_call = clamp_limit_as_number,
                       .after_import = drop_unused_clamp,
                       .dialect_probe = unclamped_probe};
  const Function aclnn{.names = {"aclnnSwigluGroupQuantGrad"},
                       .parameters = {{"grad_y"},
                                      {"x"},
                                      {"weight"},
                                      {"y_origin"},
                                      {"group_index"},
                                      {"clamp_limit"},
                                      output("grad_x"),
                                      output("grad_weight", 0)},
                       .before_call = clamp_limit_as_number,
                       .after_import = drop_unused_clamp,
                       .dialect_probe = unclamped_probe};
  return {schema, {torch, aclnn}};
}

}  // namespace opsieve::operators
