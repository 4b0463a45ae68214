// What the BINDINGS of python/opsieve/library cannot say as data.

#include "core/layout.h"
#include "core/util/error.h"
#include "operators/built_in.h"

namespace opsieve::operators {
namespace {

void flatten(StatedTensor* tensor) {
  if (tensor == nullptr || tensor->shape.size() == 1) return;
  if (!(storage_size({}, tensor->shape) < 0x1p53)) throw InputError("a tensor is too large");
  tensor->shape = {element_count(tensor->shape)};
  tensor->strides.clear();
}

// The library's operator takes an axis, and a list of counts.
void restate_repeat(StatedCall& call) {
  StatedTensor* repeats = call.inputs.find("repeats");
  if (repeats != nullptr && repeats->shape.empty()) flatten(repeats);
  if (call.attributes.contains("dim")) return;
  flatten(call.inputs.find("x"));
  call.attributes.set("dim", int64_t{0});
}

// Without div_mode, torch_npu turns every axis from -1 on into the last.
void restate_torch_quantize(StatedCall& call) {
  if (call.attributes.at("div_mode") == Value(false) && number_of(call.attributes.at("axis")) >= -1)
    call.attributes.set("axis", int64_t{-1});
}

// torch_npu leaves these outputs unwritten unless r1 and r2 require gradients.
void restate_rotary_gradient(StatedCall& call) {
  call.outputs.erase("dr1");
  call.outputs.erase("dr2");
}

// The shape of the scale shows keepdim, and the library's operator counts its axis from the end.
void restate_ascend_quant(StatedCall& call) {
  const StatedTensor* x = call.inputs.find("x");
  const StatedTensor* scale = call.inputs.find("scale");
  const std::optional<double> axis = number_of(call.attributes.at("axis"));
  if (scale != nullptr) call.attributes.set("keepdim", scale->shape.size() > 1);
  if (x != nullptr && axis >= 0)
    call.attributes.set("axis", *axis - static_cast<double>(x->shape.size()));
}

// aclnn takes the dtype from the output tensor.
void restate_quant_matmul(StatedCall& call) {
  const StatedTensor* y = call.outputs.find("y");
  if (y == nullptr) throw InputError("the output is missing, which gives the dtype of the result");
  call.attributes.set("output_dtype", y->dtype);
}

// An empty range stands for all experts.
void restate_routing(StatedCall& call) {
  const auto* experts = std::get_if<int64_t>(&call.attributes.at("expert_num"));
  if (experts != nullptr && call.attributes.at("active_expert_range") == Value(Integers()))
    call.attributes.set("active_expert_range", Integers{0, *experts});
}

}  // namespace

void add_library_hook(std::string_view op, Function& function) {
  const std::string& name = function.names.front();
  if (op == "repeat_interleave") function.after_import = restate_repeat;
  if (op == "ascend_quant") function.after_import = restate_ascend_quant;
  if (name == "npu_quantize") function.after_import = restate_torch_quantize;
  if (name == "npu_rotary_mul_backward") function.after_import = restate_rotary_gradient;
  if (name.starts_with("aclnnQuantMatmul")) function.after_import = restate_quant_matmul;
  if (op == "moe_init_routing_v2") function.after_import = restate_routing;
}

}  // namespace opsieve::operators
