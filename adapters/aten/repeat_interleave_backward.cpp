#include <ATen/ops/repeat_interleave.h>
#include <torch/csrc/autograd/autograd.h>

#include "adapters/aten/kernels.h"

namespace opsieve::aten {

// PyTorch has this operator, so it runs as it is, in the case's own dtype.
Outputs repeat_interleave_backward(const Arguments& in) {
  const at::Tensor grad = in.floating("grad");
  const at::Tensor repeats = in["repeats"];
  const auto* given_dim = in.call.optional_attribute<int64_t>("dim");
  const auto dim = given_dim != nullptr ? std::optional(*given_dim) : std::nullopt;
  const at::Tensor self = in["self"].to(grad.scalar_type()).requires_grad_();
  // PyTorch reads a 0-D self as having one axis; the operator does not.
  TORCH_CHECK(!dim || self.dim() > 0, "self has no axis ", dim.value_or(0));
  if (repeats.defined()) {
    TORCH_CHECK(is_integer(in.call.input("repeats").dtype), "repeats must be an integer");
    // PyTorch looks at no count of an empty input.
    TORCH_CHECK(repeats.ge(0).all().item<bool>(), "repeats can not be negative");
  }
  const at::Tensor forward =
      repeats.defined() ? at::repeat_interleave(self, repeats, dim)
                        : at::repeat_interleave(self, in.call.attribute<int64_t>("repeats"), dim);
  // Autograd would sum a larger gradient down to size.
  TORCH_CHECK(grad.sizes() == forward.sizes(), "grad must have the shape ", forward.sizes());
  return {{"result", torch::autograd::grad({forward}, {self}, {grad})[0]}};
}

}  // namespace opsieve::aten
