#include <ATen/ExpandUtils.h>
#include <ATen/ops/arange.h>

#include "adapters/aten/kernels.h"
#include "adapters/torch/tensors.h"
#include "core/util/lists.h"

namespace opsieve::aten {
namespace {

at::Tensor unpacked_int4(const at::Tensor& packed) {
  const at::Tensor words = (packed.dim() == 0 ? packed.unsqueeze(0) : packed).to(at::kInt);
  const at::Tensor shifts = at::arange(0, 8 * packed.element_size(), 4, words.options());
  const at::Tensor nibbles = words.unsqueeze(-1).bitwise_right_shift(shifts).bitwise_and(15);
  return (nibbles - 2 * nibbles.bitwise_and(8)).flatten(-2);
}

// PyTorch has no hifloat8, so its codes index a table.
at::Tensor decoded_hifloat8(const at::Tensor& codes) {
  Tensor every_code = Tensor::empty(DType::hifloat8, {256});
  for (int code = 0; code < 256; ++code) every_code.data()[code] = static_cast<std::byte>(code);
  return libtorch::storage_on(codes.device(), every_code.to(DType::f32)).take(codes.to(at::kLong));
}

at::Tensor aligned(const at::Tensor& factor, const at::Tensor& x) {
  if (factor.numel() == 1) return widened(factor).reshape({});
  const bool is_per_row = factor.dim() == 1 && x.dim() > 1 && factor.size(0) != x.size(-1) &&
                          factor.size(0) == x.size(-2);
  const at::Tensor view = is_per_row ? factor.unsqueeze(1) : factor;
  TORCH_CHECK(at::is_expandable_to(view.sizes(), x.sizes()), factor.sizes(), " does not fit ",
              x.sizes());
  return widened(view);
}

}  // namespace

Outputs anti_quant(const Arguments& in) {
  const DType source = in.call.input("x").dtype;
  const bool is_int4 = is_one_of(source, {DType::int32, DType::int4x2});
  const std::optional<DType> result = in.call.dtype_attribute("dst_dtype");
  TORCH_CHECK(is_int4 || source == DType::int8 || is_float8(source), "x cannot be ",
              name_of(source));
  TORCH_CHECK(result && is_float(*result), "dst_dtype must be a floating-point dtype");
  TORCH_CHECK(is_none(in.call.attributes.at("src_dtype")) ||
                  in.call.dtype_attribute("src_dtype") == (is_int4 ? DType::int4x2 : source),
              "src_dtype must be what x holds");

  at::Tensor y = widened(is_int4                     ? unpacked_int4(in["x"])
                         : source == DType::hifloat8 ? decoded_hifloat8(in["x"])
                                                     : in["x"]);
  const at::Tensor scale = aligned(in.floating("scale"), y);
  if (const at::Tensor offset = in.floating("offset"); offset.defined()) y = y + aligned(offset, y);
  y = y * (in.call.attribute<bool>("sqrt_mode") ? scale.square() : scale);
  return {{"y", y.to(libtorch::scalar_type_of(result.value_or(DType::f16)))}};
}

}  // namespace opsieve::aten
