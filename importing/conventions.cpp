#include "importing/conventions.h"

#include <array>

#include "core/util/lists.h"
#include "importing/sources.h"

namespace opsieve::importing {
namespace {

void name_the_code(Binding& call, std::string_view attribute, int64_t first,
                   const std::vector<std::string>& names) {
  Value* value = call.attributes.find(attribute);
  const auto* code = std::get_if<int64_t>(value);
  if (code == nullptr) return;
  if (*code < first || *code >= first + std::ssize(names))
    throw InputError("{}: {} is not the code of {}", attribute, *code, join(names, " or "));
  *value = names[*code - first];
}

// The kernel is given the result, and not `self`.
void restate_repeat_gradient(Binding& call) {
  const StatedTensor* grad = call.inputs.find("grad");
  const StatedTensor* repeats = call.inputs.find("repeats");
  const auto* dim = std::get_if<int64_t>(call.attributes.find("dim"));
  if (grad == nullptr) return;
  StatedTensor self{.dtype = grad->dtype, .shape = grad->shape};
  const auto rank = std::ssize(self.shape);
  if (const StatedTensor* result = call.outputs.find("result")) {
    self.shape = result->shape;
  } else if (repeats != nullptr && dim != nullptr && *dim >= -rank && *dim < rank) {
    int64_t& extent = self.shape[*dim < 0 ? *dim + rank : *dim];
    const double count = repeats->listed && !repeats->listed->empty() ? repeats->listed->front()
                         : repeats->range                             ? repeats->range->first
                                                                      : 0;
    const bool is_shared = repeats->shape.empty() || repeats->shape.front() == 1;
    if (is_shared && !(count >= 1 && count < 0x1p53))
      throw InputError("neither the result's shape nor the count is given");
    extent = is_shared ? extent / static_cast<int64_t>(count) : repeats->shape.front();
  }
  call.inputs.set("self", std::move(self));
}

// CANN turns the clamp off with -1, and torch_npu's default for that is 0.
void restate_clamp(Binding& call) {
  const Value* limit = call.attributes.find("clamp_limit");
  if (limit != nullptr && is_one_of(number_of(*limit), {0.0, -1.0}))
    call.attributes.erase("clamp_limit");
}

void restate_rope(Binding& call) {
  name_the_code(call, "layout", 1, {"BSND", "SBND", "BNSD", "TND"});
}

// BSH is torch_npu's older name for BSND. Every device knows the newer one.
void restate_torch_rope(Binding& call) {
  Value* layout = call.attributes.find("layout");
  if (layout != nullptr && *layout == Value("BSH")) *layout = "BSND";
}

void restate_rotary_mode(Binding& call) {
  name_the_code(call, "rotary_mode", 0, {"half", "interleave", "quarter"});
}

// torch_npu leaves these unwritten unless the tables require gradients.
void restate_rotary_gradient(Binding& call) {
  call.outputs.erase("dr1");
  call.outputs.erase("dr2");
}

// aclnn has no out_flag: the optional outputs are given or not.
void restate_mhc_pre(Binding& call) {
  if (call.outputs.contains("inv_rms") && !call.attributes.contains("out_flag"))
    call.attributes.set("out_flag", int64_t{1});
}

void restate_anti_quant(Binding& call) {
  const StatedTensor* y = call.outputs.find("y");
  if (y != nullptr && !call.attributes.contains("dst_dtype"))
    call.attributes.set("dst_dtype", y->dtype);
}

// torch_npu carries hifloat8 as uint8.
void restate_torch_anti_quant(Binding& call) {
  StatedTensor* x = call.inputs.find("x");
  if (x == nullptr || stated_dtype(x->dtype, Style::torch) != DType::uint8) return;
  *x = {.dtype = "hifloat8", .shape = x->shape, .file = x->file};
}

void flatten(StatedTensor* tensor) {
  if (tensor == nullptr || tensor->shape.size() == 1) return;
  if (!(storage_size({}, tensor->shape) < 0x1p53)) throw InputError("a tensor is too large");
  tensor->shape = {element_count(tensor->shape)};
  tensor->strides.clear();
}

// The library's operator takes an axis, and a list of counts.
void restate_repeat(Binding& call) {
  StatedTensor* repeats = call.inputs.find("repeats");
  if (repeats != nullptr && repeats->shape.empty()) flatten(repeats);
  if (call.attributes.contains("dim")) return;
  flatten(call.inputs.find("x"));
  call.attributes.set("dim", int64_t{0});
}

// Without div_mode, torch_npu turns every axis from -1 on into the last.
void restate_torch_quantize(Binding& call) {
  if (call.attributes.at("div_mode") == Value(false) && number_of(call.attributes.at("axis")) >= -1)
    call.attributes.set("axis", int64_t{-1});
}

struct Row {
  std::string_view op;
  Style style;
  // NAME.backward is the backward entry of a dump: the gradient, then the forward's arguments.
  std::string_view functions;
  // Each is NAME[|OTHER_NAME...][=DEFAULT], or ?NAME if it changes nothing. NAME[] is a tensor
  // that the operator lacks.
  std::string_view parameters;
  void (*restate)(Binding&) = nullptr;
};

std::vector<Row> built_in_rows() {
  using enum Style;
  return {
      {"repeat_interleave_backward", torch,
       "repeat_interleave_backward_int repeat_interleave_backward_tensor "
       "repeat_interleave.backward",
       "grad self|input repeats dim ?output_size"},
      {"repeat_interleave_backward", cann, "RepeatInterleaveGrad",
       "grad|y_grad repeats dim|axis=-1", restate_repeat_gradient},
      {"swiglu_group_quant_backward", torch, "npu_swiglu_group_quant_backward",
       "grad_y x weight y_origin group_index clamp_limit", restate_clamp},
      {"swiglu_group_quant_backward", cann, "SwigluGroupQuantGrad",
       "grad_y x weight y_origin group_index clamp_limit", restate_clamp},
      {"apply_rotary_pos_emb", torch, "npu_apply_rotary_pos_emb",
       "query key cos sin layout rotary_mode", restate_torch_rope},
      {"apply_rotary_pos_emb", cann, "ApplyRotaryPosEmb ApplyRotaryPosEmbV2",
       "query key cos sin layout rotary_mode", restate_rope},
      {"mhc_pre", torch, "npu_mhc_pre",
       "x phi alpha bias gamma norm_eps hc_eps out_flag inner_precise"},
      {"mhc_pre", cann, "MhcPre MhcPreV2",
       "x phi alpha bias gamma norm_eps hc_eps inner_precise|op_impl_mode out_flag",
       restate_mhc_pre},
      {"anti_quant", torch, "npu_anti_quant", "x scale offset dst_dtype src_dtype",
       restate_torch_anti_quant},
      {"anti_quant", cann, "AscendAntiQuant AscendAntiQuantV2",
       "x scale offset dst_dtype|dst_type sqrt_mode", restate_anti_quant},
  };
}

std::vector<Row> library_rows() {
  using enum Style;
  return {
      {"repeat_interleave", torch, "repeat_interleave", "x|input|self repeats dim ?output_size",
       restate_repeat},
      {"repeat_interleave", cann, "RepeatInterleave RepeatInterleaveInt",
       "x|self repeats ?output_size dim|axis", restate_repeat},
      {"repeat_interleave", cann, "RepeatInterleaveWithDim RepeatInterleaveIntWithDim",
       "x|self repeats dim ?output_size", restate_repeat},
      {"swiglu", torch, "npu_swiglu", "x|self|input dim=-1"},
      {"swiglu", cann, "SwiGlu", "x dim=-1"},
      {"swiglu_backward", torch, "npu_swiglu_backward npu_swiglu.backward",
       "grad|grad_output x|self|input dim=-1"},
      {"swiglu_backward", cann, "SwiGluGrad", "grad|y_grad x dim=-1"},
      {"rotary_mul", torch, "npu_rotary_mul", "x|self|input r1 r2 rotary_mode=half rotate[]"},
      {"rotary_mul", cann, "RotaryPositionEmbedding RotaryMul",
       "x r1|cos r2|sin rotary_mode|mode=half", restate_rotary_mode},
      {"rotary_mul_backward", torch, "npu_rotary_mul_backward",
       "grad x|self|input r1 r2 rotary_mode=half", restate_rotary_gradient},
      {"rotary_mul_backward", torch, "npu_rotary_mul.backward",
       "grad x|self|input r1 r2 rotary_mode=half rotate[]"},
      {"rotary_mul_backward", cann, "RotaryPositionEmbeddingGrad",
       "grad|dy r1|cos r2|sin x rotary_mode|mode=half", restate_rotary_mode},
      {"quantize", torch, "npu_quantize",
       "x|self|input scales zero_points dst|dtype axis=1 div_mode=true", restate_torch_quantize},
      {"quantize", cann, "Quantize", "x scales zero_points dst|dtype axis=1 div_mode=true"},
      {"quantize", cann, "AscendQuant AscendQuantV2 AscendQuantV3",
       "x scales|scale zero_points|offset sqrt_mode=false round_mode=round dst|dst_type=int8 "
       "axis=-1 div_mode=false"},
      {"dynamic_quant", torch, "npu_dynamic_quant",
       "x|input smooth_scales group_index dst_type=int8 quant_mode=pertoken dst_type_max=0"},
      {"dynamic_quant", cann, "DynamicQuant DynamicQuantV2 DynamicQuantV3 DynamicQuantV4",
       "x smooth_scales group_index dst_type=int8 is_symmetrical=true quant_mode=pertoken "
       "dst_type_max=0"},
      {"rms_norm", torch, "npu_rms_norm", "x|self|input gamma epsilon=1e-6"},
      {"rms_norm", cann, "RmsNorm", "x gamma epsilon=1e-6"},
      {"rms_norm_backward", torch, "npu_rms_norm.backward", "dy x|self|input gamma epsilon=1e-6"},
      {"rms_norm_backward", torch, "npu_rms_norm_backward", "dy x|self gamma ?rstd[]"},
      {"rms_norm_backward", cann, "RmsNormGrad", "dy x ?rstd[] gamma"},
      {"add_rms_norm", torch, "npu_add_rms_norm", "x1 x2 gamma epsilon=1e-6"},
      {"add_rms_norm", cann, "AddRmsNorm", "x1 x2 gamma epsilon=1e-6"},
      {"mhc_post", torch, "npu_mhc_post", "x h_res h_out h_post"},
      {"mhc_post", cann, "MhcPost", "x h_res h_out h_post"},
      {"mhc_sinkhorn", torch, "npu_mhc_sinkhorn", "x eps=1e-6 num_iters=20 ?out_flag"},
      {"mhc_sinkhorn", cann, "MhcSinkhorn", "x eps=1e-6 num_iters=20 ?out_flag"},
  };
}

Parameter parameter_of(std::string_view text) {
  const bool is_ignored = text.starts_with('?');
  const bool is_tensor = text.ends_with("[]");
  if (is_ignored) text.remove_prefix(1);
  if (is_tensor) text.remove_suffix(2);
  const std::vector<std::string> parts = split(text, '=');
  Parameter parameter{
      .names = split(parts[0], '|'), .is_ignored = is_ignored, .is_tensor = is_tensor};
  if (parts.size() > 1) parameter.default_value = parse_value(parts[1]);
  return parameter;
}

Style style_of(std::string_view api) {
  return contains(api, '.') || squeezed(api).starts_with("npu") ? Style::torch : Style::cann;
}

// The function without its module or prefix: "npuswiglu.backward" for NPU.npu_swiglu.backward.
std::string key_of(std::string_view api) {
  std::vector<std::string> parts = split(squeezed(api), '.');
  const bool is_backward = parts.size() > 1 && parts.back() == "backward";
  if (is_backward) parts.pop_back();
  // The dispatcher adds the overload's name.
  if (parts.size() > 1 && is_one_of(parts.back(), {"default", "selfint", "selftensor"}))
    parts.pop_back();
  std::string_view name = parts.back();
  if (name.starts_with("aclnn")) name.remove_prefix(5);
  return std::string(name) + (is_backward ? ".backward" : "");
}

struct Codes {
  DType dtype;
  int64_t acl;
  int64_t torch;
};

constexpr std::array<Codes, 16> kCodes = {{{DType::f32, 0, 6},
                                           {DType::f16, 1, 5},
                                           {DType::bf16, 27, 15},
                                           {DType::f64, 11, 7},
                                           {DType::int8, 2, 1},
                                           {DType::int8, 2, 12},
                                           {DType::uint8, 4, 0},
                                           {DType::uint8, 4, 13},
                                           {DType::int16, 6, 2},
                                           {DType::int32, 3, 3},
                                           {DType::int64, 9, 4},
                                           {DType::boolean, 12, 11},
                                           {DType::int4x2, 29, 16},
                                           {DType::hifloat8, 34, 290},
                                           {DType::e5m2, 35, 23},
                                           {DType::e4m3fn, 36, 24}}};
// torch_npu also takes this plus an aclDataType.
constexpr int64_t kFirstNpuCode = 256;

}  // namespace

Conventions::Conventions() {
  std::vector<Row> rows = built_in_rows();
  for (const Row& row : library_rows()) rows.push_back(row);
  for (const Row& row : rows) {
    Convention convention{std::string(row.op), row.style, {}, row.restate};
    for (const std::string& text : split(row.parameters, ' '))
      convention.parameters.push_back(parameter_of(text));
    for (const std::string& function : split(row.functions, ' '))
      by_name_[{row.style, key_of(function)}] = convention;
  }
}

void Conventions::add(const std::string& op, const std::vector<std::string>& arguments) {
  std::vector<std::string> keys = {squeezed(op), "npu" + squeezed(op)};
  if (constexpr std::string_view kSuffix = "backward"; keys[0].ends_with(kSuffix)) {
    const std::string forward = keys[0].substr(0, keys[0].size() - kSuffix.size());
    keys.insert(keys.end(),
                {forward + "grad", forward + ".backward", "npu" + forward + ".backward"});
  }
  for (const Style style : {Style::torch, Style::cann}) {
    Convention convention{.op = op, .style = style, .is_users = true};
    for (const std::string& name : arguments) convention.parameters.push_back({{name}});
    for (const std::string& key : keys) by_name_[{style, key}] = convention;
  }
}

bool Conventions::add_name(std::string_view api, std::string_view known) {
  // A dump puts a module before a name that the user gives without one.
  bool has_found = false;
  for (const Style style : {Style::torch, Style::cann}) {
    const Convention* found = find(known, style);
    for (auto each = by_name_.begin(); found == nullptr && each != by_name_.end(); ++each) {
      if (each->first.first == style && each->second.op == known) found = &each->second;
    }
    if (found == nullptr) found = find(known);
    if (found == nullptr) continue;
    by_name_[{style, key_of(api)}] = Convention(*found);
    has_found = true;
  }
  return has_found;
}

const Convention* Conventions::find(std::string_view api) const { return find(api, style_of(api)); }

const Convention* Conventions::find(std::string_view api, Style style) const {
  const auto found = by_name_.find({style, key_of(api)});
  return found != by_name_.end() ? &found->second : nullptr;
}

std::string squeezed(std::string_view name) {
  std::string text = lower_case(std::string(name));
  std::erase(text, '_');
  return text;
}

std::optional<DType> stated_dtype(const Value& value, Style style) {
  if (const std::optional<double> code = number_of(value)) {
    for (const Codes& each : kCodes) {
      const bool is_it = style == Style::cann
                             ? *code == each.acl
                             : *code == each.torch || *code == kFirstNpuCode + each.acl;
      if (is_it) return each.dtype;
    }
    return std::nullopt;
  }
  std::string name = lower_case(format_value(value));
  std::erase(name, ' ');
  name.erase(0, name.rfind('.') + 1);
  for (const std::string_view prefix : {"dt_", "acl_"}) {
    if (name.starts_with(prefix)) name.erase(0, prefix.size());
  }
  if (is_one_of(name, {"qint8", "quint8", "qint32"})) name.erase(0, 1);
  if (name == "int4") return DType::int4x2;
  return name == "hif8" ? DType::hifloat8 : parse_dtype(name);
}

}  // namespace opsieve::importing
