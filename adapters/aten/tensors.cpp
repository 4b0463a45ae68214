#include "adapters/aten/tensors.h"

#include <ATen/ops/from_blob.h>

namespace opsieve::aten {

at::ScalarType scalar_type_of(DType dtype) {
  switch (dtype) {
    case DType::f32: return at::kFloat;
    case DType::f16: return at::kHalf;
    case DType::bf16: return at::kBFloat16;
    case DType::f64: return at::kDouble;
    case DType::int8: return at::kChar;
    case DType::int16: return at::kShort;
    case DType::int32: return at::kInt;
    case DType::int64: return at::kLong;
    case DType::boolean: return at::kBool;
    case DType::e5m2: return at::kFloat8_e5m2;
    case DType::e4m3fn: return at::kFloat8_e4m3fn;
    default: return at::kByte;
  }
}

at::Tensor to_torch(const Tensor& tensor, at::Device device) {
  const at::Tensor storage = at::from_blob(
      tensor.storage.get(), {tensor.storage_bytes / size_of(tensor.dtype)},
      [owner = tensor.storage](void*) {}, scalar_type_of(tensor.dtype));
  return storage.to(device).as_strided(tensor.shape, tensor.strides, tensor.offset);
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

}  // namespace opsieve::aten
