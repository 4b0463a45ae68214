#include "adapters/torch/tensors.h"

#include <ATen/ops/from_blob.h>

#include "operators/dtype_codes.h"

namespace opsieve::libtorch {

at::ScalarType scalar_type_of(DType dtype) {
  return static_cast<at::ScalarType>(operators::torch_dtype_of(dtype).code);
}

at::Tensor storage_on(at::Device device, const Tensor& tensor) {
  const at::Tensor host = at::from_blob(
      tensor.storage.get(), {tensor.storage_bytes / size_of(tensor.dtype)},
      [owner = tensor.storage](void*) {}, scalar_type_of(tensor.dtype));
  return host.to(device);
}

at::Tensor view_of(const at::Tensor& storage, const Tensor& tensor) {
  return storage.as_strided(tensor.shape, tensor.strides, tensor.offset);
}

std::optional<Tensor> from_torch(const at::Tensor& tensor) {
  for (const DType dtype : all_dtypes()) {
    if (scalar_type_of(dtype) != tensor.scalar_type()) continue;
    const at::Tensor host = tensor.detach().cpu().contiguous();
    const Shape shape(host.sizes().begin(), host.sizes().end());
    return Tensor{dtype,
                  shape,
                  dense_strides(shape),
                  0,
                  {static_cast<std::byte*>(host.data_ptr()), [host](std::byte*) {}},
                  static_cast<int64_t>(host.nbytes())};
  }
  return std::nullopt;
}

}  // namespace opsieve::libtorch
