#include "reference/operator.h"

#include <algorithm>

#include "core/util/error.h"
#include "core/util/lists.h"

namespace opsieve {
namespace {

// The narrowest floating type among some tensors, if they have any.
template <class Tensors>
std::optional<DType> narrowest_float(const Tensors& tensors, std::optional<DType> so_far = {}) {
  for (const auto& [name, tensor] : tensors) {
    if (is_float(tensor.dtype) &&
        (!so_far || format_of(tensor.dtype).precision < format_of(*so_far).precision)) {
      so_far = tensor.dtype;
    }
  }
  return so_far;
}

Named<OutputSpec> outputs_within(const Operator& op, const Call& call, int64_t max_bytes) {
  Named<OutputSpec> outputs = op.outputs(call);
  double bytes = 0;
  for (const auto& [name, output] : outputs) {
    bytes += storage_size({}, output.shape) * static_cast<double>(size_of(output.dtype));
    if (bytes > static_cast<double>(max_bytes)) {
      throw InputError(
          "tensors: {} takes the outputs to {:.3g} bytes, past the limit of {} (--max-bytes)", name,
          bytes, with_commas(max_bytes));
    }
  }
  return outputs;
}

}  // namespace

std::string_view name_of(Validity validity) {
  if (validity == Validity::documented) return "documented";
  return validity == Validity::undocumented ? "undocumented" : "meaningless";
}

Ruling rule_on(const Operator& op, const Call& call, Chip chip) {
  if (const std::optional<Flaw> flaw = op.flaw(call)) {
    return {Validity::meaningless, flaw->rule, contains(flaw->unchecked_on, chip),
            flaw->is_out_of_scope};
  }
  if (chip == Chip::generic && !op.omission(call, Chip::a2)) return {};
  const Omission omission = op.omission(call, chip == Chip::generic ? Chip::ascend950 : chip);
  return omission ? Ruling{Validity::undocumented, *omission} : Ruling{};
}

Profile profile_for(const Operator& op, const Call& call, const ProfileChoice& choice) {
  const auto either = [&](double Accuracy::* function) {
    const double declared = op.own_profile.accuracy.*function;
    return choice.accuracy.*function != Accuracy().*function ? choice.accuracy.*function : declared;
  };
  Profile profile{
      .accuracy = {either(&Accuracy::sigmoid), either(&Accuracy::rsqrt), either(&Accuracy::exp)}};
  const std::optional<DType> of_outputs = narrowest_float(call.outputs);
  if (choice.eager || op.own_profile.eager)
    return profile.computing_in(narrowest_float(call.inputs, of_outputs).value_or(DType::f32));
  if ((of_outputs ? of_outputs : narrowest_float(call.inputs)) == DType::f64)
    return profile.computing_in(DType::f64);
  if (choice.chip == Chip::generic) return profile;
  profile.ties = Ties::to_even;
  profile.sigmoid_by_tanh = false;
  return op.chip_arithmetic ? op.chip_arithmetic(call, choice.chip, profile) : profile;
}

Call make_call(const Operator& op, const Case& c, int64_t max_bytes) {
  Call call = materialise(c, op.schema, max_bytes);
  call.outputs = outputs_within(op, call, max_bytes);
  return call;
}

void check_output_size(const Operator& op, const Case& c, int64_t max_bytes) {
  outputs_within(op, outline(c, op.schema, max_bytes), max_bytes);
}

int64_t output_elements(const Call& call) {
  int64_t elements = 0;
  for (const auto& [name, spec] : call.outputs) elements += element_count(spec.shape);
  return elements;
}

bool is_kernel_float(DType dtype) { return is_float(dtype) && dtype != DType::f64; }

bool all_inputs(const Call& call, const std::function<bool(const Tensor&)>& holds) {
  return std::all_of(call.inputs.begin(), call.inputs.end(),
                     [&](const auto& entry) { return holds(entry.second); });
}

}  // namespace opsieve
