#pragma once

#include <ATen/core/Tensor.h>

#include <optional>

#include "core/tensor.h"

namespace opsieve::libtorch {

// hifloat8 and int4x2 travel as uint8.
at::ScalarType scalar_type_of(DType dtype);

// The tensor's whole storage, as one axis. On the CPU it shares the memory.
at::Tensor storage_on(at::Device device, const Tensor& tensor);
// The tensor's own shape, strides and offset on such a storage. Moving only the view would lose
// them.
at::Tensor view_of(const at::Tensor& storage, const Tensor& tensor);
// On the host. Empty if opsieve has no such dtype.
std::optional<Tensor> from_torch(const at::Tensor& tensor);

}  // namespace opsieve::libtorch
