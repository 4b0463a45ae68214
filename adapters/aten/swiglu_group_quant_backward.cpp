#include <ATen/ops/cat.h>
#include <ATen/ops/silu.h>
#include <ATen/ops/where.h>
#include <torch/csrc/autograd/autograd.h>

#include "adapters/aten/kernels.h"

namespace opsieve::aten {

Outputs swiglu_group_quant_backward(const Arguments& in) {
  const at::Tensor grad_y = in.floating("grad_y");
  const at::Tensor x = in.floating("x");
  const at::Tensor weight = in.floating("weight");
  const at::Tensor y_origin = in.floating("y_origin");
  const at::Tensor groups = in["group_index"];
  const auto* limit = in.call.optional_attribute<double>("clamp_limit");

  TORCH_CHECK(grad_y.dim() > 0, "grad_y must have an axis");
  const Shape tokens = leading(in.call.input("grad_y").shape);
  const int64_t rows = element_count(tokens);
  const int64_t width = grad_y.size(-1);
  TORCH_CHECK(x.sizes() == tokens + Shape{2 * width}, "x must be twice as wide as grad_y");
  TORCH_CHECK(!y_origin.defined() || y_origin.sizes() == grad_y.sizes(),
              "y_origin must be like grad_y");
  TORCH_CHECK(!weight.defined() || y_origin.defined(), "weight needs y_origin");
  TORCH_CHECK(!weight.defined() || weight.numel() == rows,
              "weight must have one element for each row");
  TORCH_CHECK(limit == nullptr || static_cast<float>(*limit) > 0, "clamp_limit must be positive");
  int64_t live = rows;
  if (groups.defined()) {
    TORCH_CHECK(is_integer(in.call.input("group_index").dtype), "group_index must be an integer");
    TORCH_CHECK(groups.ge(0).all().item<bool>(), "group_index must not be negative");
    live = std::min(rows, groups.clamp_max(rows).sum().item<int64_t>());
  }

  const at::Tensor pairs = widened(x).reshape({rows, 2 * width});
  const at::Tensor a = pairs.narrow(1, 0, width).detach().requires_grad_();
  const at::Tensor b = pairs.narrow(1, width, width).detach().requires_grad_();
  at::Tensor gate = a;
  at::Tensor value = b;
  if (limit != nullptr) {
    // The gradient of torch.clamp passes at the limit itself, where the operator's is zero.
    const double c = static_cast<float>(*limit);
    gate = at::where(a.lt(c), a, a.detach().clamp_max(c));
    value = at::where(b.abs().lt(c), b, b.detach().clamp(-c, c));
  }
  at::Tensor y = at::silu(gate) * value;
  if (weight.defined()) y = y * widened(weight).reshape({rows, 1});
  const at::Tensor g = widened(grad_y).reshape({rows, width});
  const at::Tensor grad_x = at::cat(torch::autograd::grad({y}, {a, b}, {g}), 1);
  grad_x.slice(0, live).zero_();

  Outputs outputs = {{"grad_x", grad_x.to(x.scalar_type()).reshape(x.sizes())}};
  if (weight.defined()) {
    const at::Tensor grad_weight = (g * widened(y_origin).reshape({rows, width})).sum(1);
    grad_weight.slice(0, live).zero_();
    outputs.set("grad_weight", grad_weight.reshape(weight.sizes()));
  }
  return outputs;
}

}  // namespace opsieve::aten
