#include "adapters/aclnn/operators.h"

#include <array>

#include "core/lists.h"

namespace opsieve::aclnn {
namespace {

using Use = Operand::Use;

Operand input(const Call& call, std::string_view name) {
  const Tensor* tensor = call.optional_input(name);
  if (tensor == nullptr) return {name};
  const OutputSpec* output = call.outputs.find(name);
  return {name, *tensor, output != nullptr && output->in_place ? Use::in_place : Use::read};
}

Operand output(const Call& call, std::string_view name) {
  const OutputSpec* spec = call.outputs.find(name);
  if (spec == nullptr) return {name};
  return {name, spec->buffer ? *spec->buffer : Tensor::empty(spec->dtype, spec->shape),
          Use::written};
}

// Where a call does not define this output, torch_npu passes a stub of `count` elements.
Operand output_or_stub(const Call& call, std::string_view name, int64_t count) {
  if (call.outputs.contains(name)) return output(call, name);
  return {name, Tensor{DType::f32, {count}, {1}, 0, nullptr, 4 * count}, Use::ignored};
}

Outcome repeat_interleave_backward(Binding& binding, const Call& call) {
  Operand repeats = input(call, "repeats");
  if (const auto* count = repeats.tensor ? nullptr : call.optional_attribute<int64_t>("repeats")) {
    repeats.tensor = Tensor::empty(DType::int64, {1});
    *reinterpret_cast<int64_t*>(repeats.tensor->data()) = *count;
  }
  // Without dim, the forward flattens its input.
  const auto* dim = call.optional_attribute<int64_t>("dim");
  Operand result = output(call, "result");
  if (dim == nullptr) result.tensor = result.tensor->reshape({result.tensor->count()});
  Outcome outcome =
      binding.launcher.launch<decltype(acl::aclnnRepeatInterleaveGradGetWorkspaceSize)>(
          binding.entry, call.poison, input(call, "grad"), repeats, dim != nullptr ? *dim : 0,
          result);
  if (Tensor* given = outcome.outputs.find("result"))
    *given = given->reshape(call.outputs.at("result").shape);
  return outcome;
}

Outcome swiglu_with_limit(Binding& binding, const Call& call, double limit) {
  return binding.launcher.launch<decltype(acl::aclnnSwigluGroupQuantGradGetWorkspaceSize)>(
      binding.entry, call.poison, input(call, "grad_y"), input(call, "x"), input(call, "weight"),
      input(call, "y_origin"), input(call, "group_index"), limit, output(call, "grad_x"),
      output_or_stub(call, "grad_weight", 0));
}

// One row of ones, of a documented width. A clamp at 0 would make all its gradients 0.
Call row_of_ones() {
  constexpr int64_t kWidth = 512;
  const auto ones = [](int64_t n) {
    return Tensor::of(DType::f32, {1, n}, std::vector<double>(n, 1));
  };
  return {.inputs = {{"grad_y", ones(kWidth)}, {"x", ones(2 * kWidth)}},
          .outputs = {{"grad_x", {DType::f32, {1, 2 * kWidth}}}}};
}

Outcome swiglu_group_quant_backward(Binding& binding, const Call& call) {
  // Before 9.1, 0 turns the clamp off and -1 is a limit. Since then -1 does, and 0 is refused.
  if (!binding.clamp_off) {
    Outcome probe = swiglu_with_limit(binding, row_of_ones(), 0);
    const Tensor* gradients = probe.outputs.find("grad_x");
    if (gradients == nullptr && probe.status != Outcome::Status::refused) return probe;
    binding.clamp_off = gradients != nullptr && gradients->at(0) > 0 ? 0 : -1;
  }
  const auto* limit = call.optional_attribute<double>("clamp_limit");
  if (limit != nullptr && round_to(DType::f32, *limit) == binding.clamp_off) {
    return Outcome::lack(fmt::format("to this CANN, a limit of {} means none", *binding.clamp_off));
  }
  return swiglu_with_limit(binding, call, limit != nullptr ? *limit : *binding.clamp_off);
}

Outcome apply_rotary_pos_emb(Binding& binding, const Call& call) {
  static const Named<int64_t> kLayouts = {{"BSND", 1}, {"SBND", 2}, {"BNSD", 3}, {"TND", 4}};
  const int64_t* known = kLayouts.find(call.attribute<std::string>("layout"));
  // A layout that is none of them gets a code that is none of them.
  const int64_t layout = known != nullptr ? *known : 0;
  std::string mode = call.attribute<std::string>("rotary_mode");
  if (mode.find('\0') != std::string::npos)
    return Outcome::lack("a C string cannot hold this mode");
  const Operand query = input(call, "query");
  const Operand key = input(call, "key");
  const Operand cos = input(call, "cos");
  const Operand sin = input(call, "sin");
  if (binding.is_newest) {
    return binding.launcher.launch<decltype(acl::aclnnApplyRotaryPosEmbV2GetWorkspaceSize)>(
        binding.entry, call.poison, query, key, cos, sin, layout, mode.data());
  }
  if (mode != "half") return Outcome::lack(binding.entry.name + " has no mode but half");
  return binding.launcher.launch<decltype(acl::aclnnApplyRotaryPosEmbGetWorkspaceSize)>(
      binding.entry, call.poison, query, key, cos, sin, layout);
}

template <class FirstPhase, class... Mode>
Outcome mhc_pre_as(Binding& binding, const Call& call, Mode... mode) {
  return binding.launcher.launch<FirstPhase>(
      binding.entry, call.poison, input(call, "x"), input(call, "phi"), input(call, "alpha"),
      input(call, "bias"), input(call, "gamma"), call.attribute<double>("norm_eps"),
      call.attribute<double>("hc_eps"), mode..., output(call, "h_in"), output(call, "h_post"),
      output_or_stub(call, "h_res", 1), output(call, "inv_rms"), output(call, "h_mix"),
      output(call, "h_pre"));
}

Outcome mhc_pre(Binding& binding, const Call& call) {
  if (!is_one_of(call.attribute<int64_t>("out_flag"), {0, 1})) {
    return Outcome::lack("aclnn has no out_flag: the optional outputs are given or not");
  }
  const auto mode = call.attribute<int64_t>("inner_precise");
  if (binding.is_newest)
    return mhc_pre_as<decltype(acl::aclnnMhcPreV2GetWorkspaceSize)>(binding, call, mode);
  if (mode != 0) return Outcome::lack(binding.entry.name + " has no inner_precise but 0");
  return mhc_pre_as<decltype(acl::aclnnMhcPreGetWorkspaceSize)>(binding, call);
}

Outcome anti_quant(Binding& binding, const Call& call) {
  const DType stored = call.input("x").dtype;
  if (!is_none(call.attributes.at("src_dtype")) &&
      call.dtype_attribute("src_dtype") != (stored == DType::int32 ? DType::int4x2 : stored)) {
    return Outcome::lack("aclnn has no src_dtype: it goes by x's dtype");
  }
  // A code that names no dtype is passed on as it is.
  const auto* code = call.optional_attribute<int64_t>("dst_dtype");
  const std::optional<DType> dst = call.dtype_attribute("dst_dtype");
  const int64_t dst_type = dst               ? static_cast<int64_t>(acl_type_of(*dst))
                           : code != nullptr ? *code
                                             : -1;
  return binding.launcher.launch<decltype(acl::aclnnAscendAntiQuantGetWorkspaceSize)>(
      binding.entry, call.poison, input(call, "x"), input(call, "scale"), input(call, "offset"),
      dst_type, call.attribute<bool>("sqrt_mode"), output(call, "y"));
}

}  // namespace

std::span<const Convention> conventions() {
  static const std::array<Convention, 5> kConventions = {{
      {"repeat_interleave_backward", {"aclnnRepeatInterleaveGrad"}, repeat_interleave_backward},
      {"swiglu_group_quant_backward", {"aclnnSwigluGroupQuantGrad"}, swiglu_group_quant_backward},
      {"apply_rotary_pos_emb",
       {"aclnnApplyRotaryPosEmbV2", "aclnnApplyRotaryPosEmb"},
       apply_rotary_pos_emb},
      {"mhc_pre", {"aclnnMhcPreV2", "aclnnMhcPre"}, mhc_pre},
      {"anti_quant", {"aclnnAscendAntiQuant"}, anti_quant},
  }};
  return kConventions;
}

}  // namespace opsieve::aclnn
