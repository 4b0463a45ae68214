#include "adapters/convention/aclnn.h"

#include <fmt/format.h>

#include "core/util/lists.h"

namespace opsieve::convention {
namespace {

using Use = Operand::Use;
using Arguments = std::vector<AclnnArgument>;
using Encoded = std::variant<Arguments, Inexpressible>;

// Unlike a list in braces, this moves them.
template <class... Each>
Arguments list_of(Each&&... each) {
  Arguments arguments;
  arguments.reserve(sizeof...(each));
  (arguments.emplace_back(std::forward<Each>(each)), ...);
  return arguments;
}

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

Encoded repeat_interleave_backward(const Call& call) {
  Operand repeats = input(call, "repeats");
  if (const auto* count = repeats.tensor ? nullptr : call.optional_attribute<int64_t>("repeats")) {
    repeats.tensor = Tensor::empty(DType::int64, {1});
    *reinterpret_cast<int64_t*>(repeats.tensor->data()) = *count;
  }
  // Without dim, the forward flattens its input.
  const auto* dim = call.optional_attribute<int64_t>("dim");
  Operand result = output(call, "result");
  if (dim == nullptr) result.tensor = result.tensor->reshape({result.tensor->count()});
  return list_of(input(call, "grad"), std::move(repeats), dim != nullptr ? *dim : int64_t{0},
                 std::move(result));
}

Encoded swiglu_group_quant_backward(const Call& call, double clamp_off) {
  const auto* limit = call.optional_attribute<double>("clamp_limit");
  if (limit != nullptr && round_to(DType::f32, *limit) == clamp_off)
    return Inexpressible{fmt::format("to this CANN, a limit of {} means none", clamp_off)};
  return list_of(input(call, "grad_y"), input(call, "x"), input(call, "weight"),
                 input(call, "y_origin"), input(call, "group_index"),
                 limit != nullptr ? *limit : clamp_off, output(call, "grad_x"),
                 output_or_stub(call, "grad_weight", 0));
}

Encoded apply_rotary_pos_emb(const Call& call, bool is_newest) {
  static const Named<int64_t> kLayouts = {
      {"BSND", 1}, {"BSH", 1}, {"SBND", 2}, {"BNSD", 3}, {"TND", 4}};
  const int64_t* known = kLayouts.find(call.attribute<std::string>("layout"));
  // A layout that is none of them gets a code that is none of them.
  const int64_t layout = known != nullptr ? *known : 0;
  const auto& mode = call.attribute<std::string>("rotary_mode");
  if (contains(mode, '\0')) return Inexpressible{"a C string cannot hold this mode"};
  if (!is_newest && mode != "half")
    return Inexpressible{"aclnnApplyRotaryPosEmb has no mode but half"};
  Arguments arguments = list_of(input(call, "query"), input(call, "key"), input(call, "cos"),
                                input(call, "sin"), layout, mode);
  if (!is_newest) arguments.pop_back();
  return arguments;
}

Encoded mhc_pre(const Call& call, bool is_newest) {
  if (!is_one_of(call.attribute<int64_t>("out_flag"), {0, 1}))
    return Inexpressible{"aclnn has no out_flag: the optional outputs are given or not"};
  const auto mode = call.attribute<int64_t>("inner_precise");
  if (!is_newest && mode != 0) return Inexpressible{"aclnnMhcPre has no inner_precise but 0"};
  Arguments arguments = list_of(
      input(call, "x"), input(call, "phi"), input(call, "alpha"), input(call, "bias"),
      input(call, "gamma"), call.attribute<double>("norm_eps"), call.attribute<double>("hc_eps"),
      mode, output(call, "h_in"), output(call, "h_post"), output_or_stub(call, "h_res", 1),
      output(call, "inv_rms"), output(call, "h_mix"), output(call, "h_pre"));
  constexpr int kPlaceOfMode = 7;
  if (!is_newest) arguments.erase(arguments.begin() + kPlaceOfMode);
  return arguments;
}

Encoded anti_quant(const Call& call) {
  const DType stored = call.input("x").dtype;
  if (!is_none(call.attributes.at("src_dtype")) &&
      call.dtype_attribute("src_dtype") != (stored == DType::int32 ? DType::int4x2 : stored)) {
    return Inexpressible{"aclnn has no src_dtype: it goes by x's dtype"};
  }
  // A code that names no dtype is passed on as it is.
  const auto* code = call.optional_attribute<int64_t>("dst_dtype");
  const std::optional<DType> dst = call.dtype_attribute("dst_dtype");
  const int64_t dst_type = dst               ? static_cast<int64_t>(acl_type_of(*dst))
                           : code != nullptr ? *code
                                             : -1;
  return list_of(input(call, "x"), input(call, "scale"), input(call, "offset"), dst_type,
                 call.attribute<bool>("sqrt_mode"), output(call, "y"));
}

Encoded arguments_of(const Call& call, const AclnnDialect& dialect) {
  if (call.op == "repeat_interleave_backward") return repeat_interleave_backward(call);
  if (call.op == "swiglu_group_quant_backward")
    return swiglu_group_quant_backward(call, dialect.clamp_off);
  if (call.op == "apply_rotary_pos_emb") return apply_rotary_pos_emb(call, dialect.is_newest);
  if (call.op == "mhc_pre") return mhc_pre(call, dialect.is_newest);
  if (call.op == "anti_quant") return anti_quant(call);
  return Inexpressible{"opsieve knows no aclnn function for " + call.op};
}

// Pairs of int4 must lie side by side along the last axis, which ACL counts in single ones.
bool has_description(const Tensor& tensor) {
  return tensor.dtype != DType::int4x2 || tensor.rank() == 0 || tensor.count() == 0 ||
         tensor.size(-1) == 1 || tensor.strides.back() == 1;
}

acl::Format format_for(size_t rank) {
  using enum acl::Format;
  return rank == 3 ? ncl : rank == 4 ? nchw : rank == 5 ? ncdhw : nd;
}

}  // namespace

acl::Type acl_type_of(DType dtype) {
  switch (dtype) {
    case DType::f32: return acl::Type::f32;
    case DType::f16: return acl::Type::f16;
    case DType::bf16: return acl::Type::bf16;
    case DType::f64: return acl::Type::f64;
    case DType::int8: return acl::Type::int8;
    case DType::uint8: return acl::Type::uint8;
    case DType::int16: return acl::Type::int16;
    case DType::int32: return acl::Type::int32;
    case DType::int64: return acl::Type::int64;
    case DType::boolean: return acl::Type::boolean;
    case DType::int4x2: return acl::Type::int4;
    case DType::hifloat8: return acl::Type::hifloat8;
    case DType::e5m2: return acl::Type::e5m2;
    case DType::e4m3fn: return acl::Type::e4m3fn;
  }
  __builtin_unreachable();
}

const std::vector<AclnnOperator>& aclnn_operators() {
  static const std::vector<AclnnOperator> kOperators = {
      {"repeat_interleave_backward", {"aclnnRepeatInterleaveGrad"}},
      {"swiglu_group_quant_backward", {"aclnnSwigluGroupQuantGrad"}},
      {"apply_rotary_pos_emb", {"aclnnApplyRotaryPosEmbV2", "aclnnApplyRotaryPosEmb"}},
      {"mhc_pre", {"aclnnMhcPreV2", "aclnnMhcPre"}},
      {"anti_quant", {"aclnnAscendAntiQuant"}}};
  return kOperators;
}

Encoded encode(const Call& call, const AclnnDialect& dialect) {
  Encoded encoded = arguments_of(call, dialect);
  const auto is_undescribable = [](const AclnnArgument& argument) {
    const auto* operand = std::get_if<Operand>(&argument);
    return operand != nullptr && operand->tensor && !has_description(*operand->tensor);
  };
  if (const auto* arguments = std::get_if<Arguments>(&encoded);
      arguments != nullptr && std::any_of(arguments->begin(), arguments->end(), is_undescribable)) {
    return Inexpressible{"aclnn cannot describe int4 pairs that are strided along the last axis"};
  }
  return encoded;
}

TensorDescription describe(const Tensor& tensor, StorageShape storage_shape) {
  TensorDescription described{tensor.shape, tensor.strides, tensor.offset};
  int64_t stored = tensor.storage_bytes / size_of(tensor.dtype);
  if (tensor.dtype == DType::int4x2) {
    Shape strides = leading(tensor.strides);
    for (int64_t& stride : strides) stride *= 2;
    // It is not known whether ACL counts an offset in bytes or in int4, so none is given.
    described = {
        .shape = leading(tensor.shape) + Shape{tensor.rank() > 0 ? 2 * tensor.size(-1) : 2},
        .strides = strides + Shape{1},
        .skipped_bytes = tensor.offset};
    stored = 2 * (stored - tensor.offset);
  }
  const bool is_shaped = storage_shape == StorageShape::shaped && tensor.is_dense() &&
                         stored == element_count(described.shape);
  described.format = is_shaped ? acl::Format::nd : format_for(described.shape.size());
  described.storage_shape = is_shaped ? described.shape : Shape{stored};
  return described;
}

}  // namespace opsieve::convention
