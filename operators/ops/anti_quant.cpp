#include "operators/built_in.h"
#include "operators/dtype_codes.h"

namespace opsieve::operators {
namespace {

Obstacle anti_quant_for_torch(Call& call, const Dialect& dialect) {
  if (call.attribute<bool>("sqrt_mode")) return Inexpressible{"torch_npu has no sqrt_mode"};
  if (dialect.has_dtype_codes) return {};
  const std::optional<DType> source = call.dtype_attribute("src_dtype");
  if (source == DType::hifloat8 && call.input("x").dtype == DType::hifloat8) {
    call.attributes.at("src_dtype") = {};  // it then follows x
  } else if (source == DType::hifloat8 || source == DType::uint8 ||
             call.dtype_attribute("dst_dtype") == DType::hifloat8) {
    return Inexpressible{"no torch.dtype tells hifloat8 from uint8"};
  }
  return {};
}

// torch_npu carries hifloat8 as uint8.
void anti_quant_from_torch(StatedCall& call) {
  StatedTensor* x = call.inputs.find("x");
  if (x == nullptr || stated_dtype(x->dtype, Interface::torch) != DType::uint8) return;
  *x = {.dtype = "hifloat8", .shape = x->shape, .file = x->file};
}

Obstacle anti_quant_for_aclnn(Call& call, const Dialect&) {
  const DType stored = call.input("x").dtype;
  if (is_none(call.attributes.at("src_dtype")) ||
      call.dtype_attribute("src_dtype") == (stored == DType::int32 ? DType::int4x2 : stored)) {
    return {};
  }
  return Inexpressible{"aclnn has no src_dtype: it goes by x's dtype"};
}

void anti_quant_from_cann(StatedCall& call) {
  const StatedTensor* y = call.outputs.find("y");
  if (y != nullptr && !call.attributes.contains("dst_dtype"))
    call.attributes.set("dst_dtype", y->dtype);
}

}  // namespace

Description anti_quant() {
  const std::vector<DType> quantised = {DType::int8,     DType::int32, DType::int4x2,
                                        DType::hifloat8, DType::e5m2,  DType::e4m3fn};
  const Schema schema{
      .name = "anti_quant",
      .aliases = {"npu_anti_quant", "ascend_anti_quant", "ascend_anti_quant_v2",
                  "aclnnAscendAntiQuant"},
      .summary = "Dequantisation of int8, int4 and 8-bit floats",
      .formula = {"y = (x + offset) * scale, times scale again with sqrt_mode",
                  "an int32 x holds eight int4 and an int4x2 holds two, the lowest nibble first",
                  "scale and offset have one element, one for each column, or one for each row"},
      .tensors = {{"x", "[M..., L]", "dtype", quantised},
                  {"scale", "[L]", "scale_dtype", {DType::f32, DType::bf16}},
                  {"offset", "[L]", "scale_dtype", {DType::f32, DType::bf16}, Role::data, true}},
      .attributes = {{"dst_dtype", Type::dtype, "f16", {"f16", "bf16"}},
                     {"src_dtype", Type::dtype},
                     {"sqrt_mode", Type::boolean, false, {false, true}}},
      .outputs = {{"y", "[M..., L]", "in dst_dtype; L counts unpacked values"}},
      .implied_dims = {{"M", "1"}},
      .broadcasts = {{"scale", "L"}},
      .packing = {{"int32", 8}, {"int4x2", 2}}};
  const Function torch{.interface = Interface::torch,
                       .names = {"npu_anti_quant"},
                       .parameters = {{"x"},
                                      {"scale"},
                                      keyword("offset"),
                                      {.name = "dst_dtype",
                                       .default_value = "f16",
                                       .is_keyword = true,
                                       .is_dtype = true},
                                      {.name = "src_dtype", .is_keyword = true, .is_dtype = true}},
                       .results = {"y"},
                       .before_call = anti_quant_for_torch,
                       .after_import = anti_quant_from_torch,
                       .hifloat8_input = "x"};
  const Function aclnn{
      .names = {"aclnnAscendAntiQuant"},
      .aliases = {"AscendAntiQuantV2"},
      .parameters = {{"x"},
                     {"scale"},
                     {"offset"},
                     {.name = "dst_dtype", .aliases = {"dst_type"}, .is_dtype = true},
                     {"sqrt_mode"},
                     output("y")},
      .before_call = anti_quant_for_aclnn,
      .after_import = anti_quant_from_cann};
  return {schema, {torch, aclnn}};
}

}  // namespace opsieve::operators
