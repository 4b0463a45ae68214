#include <algorithm>

#include "core/util/lists.h"
#include "reference/operator.h"

namespace opsieve {
namespace {

bool is_int4(const Tensor& x) { return is_one_of(x.dtype, {DType::int32, DType::int4x2}); }

Shape unpacked_shape(const Tensor& x) {
  if (!is_int4(x)) return x.shape;
  return leading(x.shape) + Shape{(x.rank() > 0 ? x.size(-1) : 1) * 2 * size_of(x.dtype)};
}

// A scale or an offset, broadcast to y's shape. The last axis wins a tie with the one before it.
std::optional<Tensor> spread(const Tensor& t, const Shape& y) {
  const auto rank = std::ssize(y);
  if (t.count() == 1) return t.reshape({}).expand(y);
  if (t.rank() == 1 && rank >= 1 && t.size(0) == y[rank - 1]) return t.expand(y);
  if (t.rank() == 1 && rank >= 2 && t.size(0) == y[rank - 2]) {
    return t.unflatten(0, {t.size(0), 1}).expand(y);
  }
  if (t.rank() > rank) return std::nullopt;
  for (int axis = 1; axis <= t.rank(); ++axis) {
    if (t.size(-axis) != 1 && t.size(-axis) != y[rank - axis]) return std::nullopt;
  }
  return t.expand(y);
}

std::optional<Flaw> flaw(const Call& call) {
  const Tensor& x = call.input("x");
  if (!contains(schema_of("anti_quant").tensor("x")->dtypes, x.dtype))
    return Flaw{"x is not a quantised dtype"};
  if (!is_float(call.dtype_attribute("dst_dtype").value_or(DType::int8))) {
    return Flaw{"dst_dtype is not a floating-point dtype"};
  }
  if (!is_none(call.attributes.at("src_dtype")) &&
      call.dtype_attribute("src_dtype") != (is_int4(x) ? DType::int4x2 : x.dtype)) {
    return Flaw{"src_dtype is not what x holds"};
  }
  for (const Tensor* t : {&call.input("scale"), call.optional_input("offset")}) {
    if (t == nullptr) continue;
    if (!is_float(t->dtype)) return Flaw{"scale or offset is not floating-point"};
    if (spread(*t, unpacked_shape(x))) continue;
    Flaw misfit{"scale or offset does not fit x"};
    if (t->rank() > 1 && !is_int4(x)) misfit.unchecked_on = {Chip::ascend950};
    return misfit;
  }
  return std::nullopt;
}

Omission omission(const Call& call, Chip chip) {
  const Tensor& x = call.input("x");
  const Tensor& scale = call.input("scale");
  const Tensor* offset = call.optional_input("offset");
  if (x.rank() < 1 || x.rank() > 8) return "the rank is not from 1 to 8";
  if (x.dtype == DType::int4x2 && !x.is_dense()) return "x is int4 and not contiguous";
  if (!is_one_of(call.dtype_attribute("dst_dtype"), {DType::f16, DType::bf16})) {
    return "dst_dtype is not f16 or bf16";
  }
  if (!is_one_of(scale.dtype, {DType::f32, DType::bf16})) return "scale is not f32 or bf16";
  if (offset != nullptr && (offset->dtype != scale.dtype || offset->shape != scale.shape)) {
    return "offset is unlike scale";
  }
  if (scale.count() == 0) return "scale is empty";
  if (chip == Chip::a2) {
    if (is_float8(x.dtype)) return "x is an 8-bit float";
    if (!is_one_of(scale.shape, {{1}, {unpacked_shape(x).back()}}))
      return "scale is not [1] or [L]";
    return std::nullopt;
  }
  if (is_float8(x.dtype) && (scale.dtype != DType::f32 || call.attribute<bool>("sqrt_mode"))) {
    return "an 8-bit float has a bf16 scale or sqrt_mode";
  }
  if (scale.rank() != 1 &&
      (scale.rank() != x.rank() || !is_one_of(scale.count(), {scale.size(-1), scale.size(-2)}))) {
    return "scale is neither 1-D nor of x's rank with one of the last two axes";
  }
  return std::nullopt;
}

Named<OutputSpec> outputs(const Call& call) {
  const DType dtype = call.dtype_attribute("dst_dtype").value_or(DType::f16);
  return {{"y", {dtype, unpacked_shape(call.input("x"))}}};
}

Tensor unpack_int4(const Tensor& packed) {
  const Tensor bytes = packed.dense();
  Tensor values = Tensor::empty(DType::int8, unpacked_shape(packed));
  const auto* in = reinterpret_cast<const uint8_t*>(bytes.data());
  auto* out = reinterpret_cast<int8_t*>(values.data());
  for (int64_t i = 0, count = values.count() / 2; i < count; ++i) {
    out[2 * i] = static_cast<int8_t>(((in[i] & 0xf) ^ 8) - 8);
    out[2 * i + 1] = static_cast<int8_t>(((in[i] >> 4) ^ 8) - 8);
  }
  return values;
}

void formula(const Call& call, Chip, const Arithmetic& bounds, Results& results) {
  const Tensor x = is_int4(call.input("x")) ? unpack_int4(call.input("x")) : call.input("x");
  const Tensor* given_offset = call.optional_input("offset");
  const auto offset = given_offset != nullptr ? spread(*given_offset, x.shape) : std::nullopt;
  const Tensor scale = spread(call.input("scale"), x.shape).value();
  const bool squares = call.attribute<bool>("sqrt_mode");
  const Tensor& y = results.output("y");
  results.each_block(bounds, y, [&](const auto& f, Span span) {
    const auto shifted = offset ? f.sum({f.load(x, span), f.load(*offset, span)}) : f.load(x, span);
    const auto s = f.load(scale, span);
    results.expect(y, span, squares ? f.product({shifted, s, s}) : f.product({shifted, s}));
  });
}

}  // namespace

Operator anti_quant() { return {schema_of("anti_quant"), flaw, omission, outputs, formula}; }

}  // namespace opsieve
