#pragma once

#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>

#include "core/call.h"
#include "core/util/named.h"

// Each operator, composed of libtorch's. A kernel refuses a call by throwing c10::Error.
namespace opsieve::aten {

struct Arguments {
  const Call& call;
  const Named<at::Tensor>& inputs;

  // Undefined if the input is absent.
  at::Tensor operator[](std::string_view name) const;
  // The same, for an input that must be floating-point.
  at::Tensor floating(std::string_view name) const;
};

using Outputs = Named<at::Tensor>;

// As a kernel widens its 16-bit inputs.
inline at::Tensor widened(const at::Tensor& tensor) { return tensor.to(at::kFloat); }

Outputs repeat_interleave_backward(const Arguments& in);
Outputs swiglu_group_quant_backward(const Arguments& in);
Outputs apply_rotary_pos_emb(const Arguments& in);
Outputs mhc_pre(const Arguments& in);
Outputs anti_quant(const Arguments& in);

}  // namespace opsieve::aten
