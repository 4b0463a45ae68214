// torch_npu's schemas, served by the aten device. Arguments are read by the schemas' own names, so
// nothing here shares the calling convention that is under test.

#include <ATen/Context.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/empty.h>
#include <c10/core/impl/LocalDispatchKeySet.h>
#include <torch/library.h>

#include <cstring>
#include <fstream>

#include "adapters/module.h"
#include "tests/torch/stand_in.h"

namespace stand_in {
namespace {

using opsieve::Call;
using opsieve::DType;
using opsieve::Outcome;
using opsieve::Tensor;

struct Binding {
  std::string schema;
  std::string op;
  std::vector<std::string> results;
};

const std::vector<Binding>& bindings() {
  static const std::vector<Binding> kBindings = {
      {"repeat_interleave_backward_int(Tensor grad, Tensor self, SymInt repeats, int? dim=None) "
       "-> Tensor",
       "repeat_interleave_backward",
       {"result"}},
      {"repeat_interleave_backward_tensor(Tensor grad, Tensor self, Tensor repeats, int? dim=None) "
       "-> Tensor",
       "repeat_interleave_backward",
       {"result"}},
      {"npu_swiglu_group_quant_backward(Tensor grad_y, Tensor x, *, Tensor? weight=None, "
       "Tensor? y_origin=None, Tensor? group_index=None, float clamp_limit=0.0) "
       "-> (Tensor, Tensor)",
       "swiglu_group_quant_backward",
       {"grad_x", "grad_weight"}},
      {"npu_apply_rotary_pos_emb(Tensor query, Tensor key, Tensor cos, Tensor sin, " +
           std::string(setting("OLD_ROPE").empty() ? "str layout='BSND', str rotary_mode='half'"
                                                   : "str layout='BSND'") +
           ") -> (Tensor, Tensor)",
       "apply_rotary_pos_emb",
       {"query", "key"}},
      {"npu_mhc_pre(Tensor x, Tensor phi, Tensor alpha, Tensor bias, *, Tensor? gamma=None, "
       "float norm_eps=1e-6, float hc_eps=1e-6, int out_flag=0, int inner_precise=0) "
       "-> (Tensor, Tensor, Tensor, Tensor, Tensor, Tensor)",
       "mhc_pre",
       {"h_in", "h_post", "h_res", "inv_rms", "h_mix", "h_pre"}},
      {"npu_anti_quant(Tensor x, Tensor scale, *, Tensor? offset=None, int? dst_dtype=None, "
       "int? src_dtype=None) -> Tensor",
       "anti_quant",
       {"y"}},
  };
  return kBindings;
}

const Binding& binding_of(const c10::FunctionSchema& schema) {
  return *std::find_if(bindings().begin(), bindings().end(), [&](const Binding& binding) {
    return ("npu::" + binding.schema).starts_with(schema.name() + "(");
  });
}

const std::map<at::ScalarType, DType>& dtypes() {
  static const std::map<at::ScalarType, DType> kDtypes = {
      {at::kFloat, DType::f32},        {at::kHalf, DType::f16},
      {at::kBFloat16, DType::bf16},    {at::kDouble, DType::f64},
      {at::kChar, DType::int8},        {at::kByte, DType::uint8},
      {at::kShort, DType::int16},      {at::kInt, DType::int32},
      {at::kLong, DType::int64},       {at::kBool, DType::boolean},
      {at::kFloat8_e5m2, DType::e5m2}, {at::kFloat8_e4m3fn, DType::e4m3fn},
      {at::kQUInt4x2, DType::int4x2}};
  return kDtypes;
}

Tensor view_of(const at::Tensor& tensor) {
  return {dtypes().at(tensor.scalar_type()),
          tensor.sizes().vec(),
          tensor.strides().vec(),
          tensor.storage_offset(),
          {static_cast<std::byte*>(tensor.storage().mutable_data()), [tensor](std::byte*) {}},
          static_cast<int64_t>(tensor.storage().nbytes())};
}

at::Tensor copy_to(at::Device device, const Tensor& tensor) {
  const auto entry = std::find_if(dtypes().begin(), dtypes().end(),
                                  [&](const auto& pair) { return pair.second == tensor.dtype; });
  at::Tensor copy = at::empty(tensor.shape, at::TensorOptions(device).dtype(entry->first));
  const int64_t lost = setting("FAULT") == "unwritten_tail" && tensor.count() > 16 ? 1 : 0;
  std::copy_n(tensor.dense().data(), (tensor.count() - lost) * size_of(tensor.dtype),
              static_cast<std::byte*>(copy.data_ptr()));
  return copy;
}

Call call_of(const c10::FunctionSchema& schema, const torch::jit::Stack& stack) {
  Call call{.op = binding_of(schema).op,
            .attributes = {{"rotary_mode", "half"}, {"sqrt_mode", false}}};
  for (size_t i = 0; i < stack.size(); ++i) {
    const std::string& name = schema.arguments()[i].name();
    const c10::IValue& value = stack[i];
    if (value.isTensor()) call.inputs.set(name, view_of(value.toTensor()));
    if (value.isNone()) call.attributes.set(name, {});
    if (value.isInt()) call.attributes.set(name, value.toInt());
    if (value.isDouble()) call.attributes.set(name, value.toDouble());
    if (value.isString()) call.attributes.set(name, value.toStringRef());
  }
  return call;
}

// From torch_npu's terms to the operator's own.
void restate(Call& call) {
  if (opsieve::Value* limit = call.attributes.find("clamp_limit")) {
    if (*limit == opsieve::Value(setting("CLAMP_OFF") == "-1" ? -1.0 : 0.0)) *limit = {};
  }
  if (call.op != "anti_quant") return;
  if (call.input("x").dtype == DType::uint8) call.inputs.at("x").dtype = DType::hifloat8;
  if (opsieve::is_none(call.attributes.at("dst_dtype")))
    call.attributes.set("dst_dtype", int64_t{5});
  for (const char* name : {"dst_dtype", "src_dtype"}) {
    const auto* code = call.optional_attribute<int64_t>(name);
    if (code == nullptr || *code < 0) continue;
    const DType dtype = *code == 290 ? DType::hifloat8 : dtypes().at(at::ScalarType(*code));
    call.attributes.set(name, std::string(name_of(dtype)));
  }
}

void trace(const Call& call) {
  if (setting("TRACE").empty()) return;
  std::ofstream file(setting("TRACE"), std::ios::app);
  for (const auto& [name, t] : call.inputs) {
    file << name << ' ' << opsieve::format_shape(t.strides) << ' ' << t.offset << '\n';
  }
}

Outcome compute(Call call) {
  static const auto aten =
      opsieve::open_from_module("libopsieve_torch.so", opsieve::DeviceSpec::parse("aten:cpu"));
  // The dispatcher has turned autograd off by now, and two of the compositions need it.
  const c10::impl::ForceDispatchKeyGuard with_autograd(c10::default_included_set,
                                                       c10::default_excluded_set);
  // libtorch's own repeat gradient adds in 16 bits, which would be a finding.
  Tensor* grad = call.inputs.find("grad");
  const DType dtype = grad != nullptr ? grad->dtype : DType::f32;
  const bool widens = dtype == DType::f16 || dtype == DType::bf16;
  if (widens) *grad = grad->to(DType::f32);
  Outcome outcome = aten->run(call);
  if (widens) {
    for (auto& [name, output] : outcome.outputs) output = output.to(dtype);
  }
  return outcome;
}

void serve(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  const std::string fault = setting("FAULT");
  const torch::jit::Stack arguments = std::exchange(*stack, {});
  const at::Device device = arguments[0].toTensor().device();
  Call call = call_of(op.schema(), arguments);
  trace(call);
  restate(call);

  Tensor& first = call.inputs.begin()->second;
  if (first.count() > 16) {
    sticky_error = setting("STICKY_ERROR");
    TORCH_CHECK(setting("ERROR").empty(), setting("ERROR"));
  }
  if (fault == "ignores_offset") first.offset = 0;
  if (fault == "out_of_place") first = first.clone();
  const Outcome outcome = compute(call);
  TORCH_CHECK(outcome.status == Outcome::Status::answered, outcome.message);
  // As a kernel that adds atomically unless it is asked not to, it then differs from call to call.
  if (fault == "atomic" && !at::globalContext().deterministicAlgorithms()) {
    static bool is_odd_call = false;
    is_odd_call = !is_odd_call;
    if (is_odd_call) *outcome.outputs.begin()->second.data() ^= std::byte{1};
  }
  if (fault == "writes_input" && first.count() > 0) *first.data() = ~*first.data();
  if (fault == "writes_gap" && first.offset > 0) *first.storage = ~*first.storage;

  for (const std::string& name : binding_of(op.schema()).results) {
    const Tensor* output = outcome.outputs.find(name);
    if (call.inputs.contains(name) && fault != "out_of_place") {
      stack->push_back(arguments[fault == "returns_query_twice" ? 0 : stack->size()]);
    } else {
      stack->emplace_back(output != nullptr ? copy_to(device, *output) : at::Tensor());
    }
  }
}

TORCH_LIBRARY(npu, m) {
  for (const Binding& binding : bindings()) {
    const std::string name = binding.schema.substr(0, binding.schema.find('('));
    if (name == setting("WITHOUT")) continue;
    m.def(binding.schema.c_str());
    const auto key =
        setting("ON_CPU").empty() ? c10::DispatchKey::PrivateUse1 : c10::DispatchKey::CPU;
    m.impl(name.c_str(), torch::dispatch(key, torch::CppFunction::makeFromBoxedFunction<serve>()));
  }
}

}  // namespace
}  // namespace stand_in
