#pragma once

#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>

#include "core/call.h"
#include "core/util/named.h"
#include "operators/schemas.h"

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

#define OPSIEVE_DECLARE_KERNEL(name) Outputs name(const Arguments& in);
OPSIEVE_BUILT_IN_OPERATORS(OPSIEVE_DECLARE_KERNEL)

}  // namespace opsieve::aten
