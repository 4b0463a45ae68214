#pragma once

#include <ATen/core/Tensor.h>

#include <optional>

#include "core/tensor.h"

namespace opsieve::aten {

// hifloat8 and int4x2 travel as uint8.
at::ScalarType scalar_type_of(DType dtype);

// The same view on `device`. On the CPU it shares the memory; elsewhere the whole storage is
// moved, so that strides and the offset survive.
at::Tensor to_torch(const Tensor& tensor, at::Device device);
// On the host. Empty if opsieve has no such dtype.
std::optional<Tensor> from_torch(const at::Tensor& tensor);

}  // namespace opsieve::aten
