#include "core/util/error.h"
#include "operators/built_in.h"

namespace opsieve::operators {
namespace {

// aclnn takes the counts only as a tensor, and always takes an axis.
Obstacle repeat_for_aclnn(Call& call, const Dialect&) {
  const auto* count = call.optional_attribute<int64_t>("repeats");
  if (count != nullptr && !call.inputs.contains("repeats")) {
    const Tensor& repeats = call.inputs.set("repeats", Tensor::empty(DType::int64, {1}));
    *reinterpret_cast<int64_t*>(repeats.data()) = *count;
  }
  if (call.optional_attribute<int64_t>("dim") != nullptr) return {};
  // Without dim, the forward flattens its input.
  call.attributes.set("dim", int64_t{0});
  OutputSpec& result = call.outputs.at("result");
  result.shape = {element_count(result.shape)};
  if (result.buffer) result.buffer = result.buffer->reshape(result.shape);
  return {};
}

// The kernel is not given `self`, so its shape is worked out. The stated result is the last resort,
// since tables often give it loosely.
void repeat_from_cann(StatedCall& call) {
  const StatedTensor* grad = call.inputs.find("grad");
  const StatedTensor* repeats = call.inputs.find("repeats");
  const StatedTensor* result = call.outputs.find("result");
  const auto* dim = std::get_if<int64_t>(call.attributes.find("dim"));
  if (grad == nullptr) return;
  StatedTensor self{.dtype = grad->dtype, .shape = grad->shape};
  const auto rank = std::ssize(self.shape);
  if (repeats != nullptr && dim != nullptr && *dim >= -rank && *dim < rank) {
    const int64_t axis = *dim < 0 ? *dim + rank : *dim;
    const bool has_result = result != nullptr && std::ssize(result->shape) == rank;
    const double count = repeats->listed && !repeats->listed->empty() ? repeats->listed->front()
                         : repeats->range && !has_result              ? repeats->range->first
                                                                      : 0;
    if (!repeats->shape.empty() && repeats->shape.front() != 1) {
      self.shape[axis] = repeats->shape.front();
    } else if (count >= 1 && count < 0x1p53) {
      self.shape[axis] /= static_cast<int64_t>(count);
    } else if (has_result) {
      self.shape[axis] = result->shape[axis];
    } else {
      throw InputError("neither the result's shape nor the count is given");
    }
  }
  call.inputs.set("self", std::move(self));
}

// Without a dim, the forward flattens its input.
Forms by_dim(const char* with_dim, const char* flattened) {
  const auto has_dim = Expression::of(Expression::Kind::unequal, {"dim", Expression::constant({})});
  return {{has_dim, parse_pattern(with_dim)}, {{}, parse_pattern(flattened)}};
}

}  // namespace

Description repeat_interleave_backward() {
  const Schema schema{
      .name = "repeat_interleave_backward",
      .aliases = {"repeat_interleave_backward_int", "repeat_interleave_backward_tensor",
                  "repeat_interleave_grad", "aclnnRepeatInterleaveGrad"},
      .summary = "The gradient of torch.repeat_interleave",
      .formula = {"result[m, i, n] = sum of grad[m, o_i + j, n] over j < r_i",
                  "o_i = r_0 + ... + r_(i-1); one count k stands for r_i = k"},
      .tensors = {{"grad", by_dim("[M..., sum(repeats), N...]", "[sum(repeats)]"), "dtype",
                   kernel_floats()},
                  {"self", by_dim("[M..., R, N...]", "[R...]"), "dtype", kernel_floats()},
                  {"repeats", "[R]", "repeats_dtype", {DType::int64, DType::int32}, Role::counts}},
      .attributes = {{"repeats", Type::integer}, {.name = "dim", .type = Type::axis, .entry = 1}},
      .outputs = {{"result", "[M..., R, N...]", "shaped like self, in grad's dtype"}},
      .implied_dims = {{"M", "1"}, {"N", "1"}}};
  const Function with_count{.interface = Interface::torch,
                            .names = {"repeat_interleave_backward_int"},
                            .aliases = {"repeat_interleave.backward"},
                            .parameters = {{"grad"},
                                           {.name = "self", .aliases = {"input"}},
                                           {"repeats"},
                                           {"dim"},
                                           {.name = "output_size", .is_ignored = true}},
                            .results = {"result"},
                            .autograd_helper = "repeat_gradient"};
  Function with_tensor = with_count;
  with_tensor.names = {"repeat_interleave_backward_tensor"};
  with_tensor.needs_input = "repeats";
  const Function aclnn{.names = {"aclnnRepeatInterleaveGrad"},
                       .parameters = {{.name = "grad", .aliases = {"y_grad"}},
                                      {"repeats"},
                                      {"dim", int64_t{-1}, {"axis"}},
                                      output("result")},
                       .before_call = repeat_for_aclnn,
                       .after_import = repeat_from_cann};
  return {schema, {with_tensor, with_count, aclnn}};
}

}  // namespace opsieve::operators
