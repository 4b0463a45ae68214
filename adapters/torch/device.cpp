#include "adapters/torch/device.h"

#include <ATen/core/dispatch/Dispatcher.h>

#include <algorithm>

#include "adapters/convention/dialect.h"
#include "adapters/convention/soc.h"
#include "adapters/convention/torch_npu.h"
#include "adapters/torch/backend.h"
#include "adapters/torch/tensors.h"
#include "core/util/error.h"

namespace opsieve::libtorch {
namespace {

std::optional<c10::OperatorHandle> find_operator(const std::string& function) {
  return c10::Dispatcher::singleton().findSchema({"npu::" + function, ""});
}

c10::IValue boxed(const convention::Argument& argument, const Tensors& inputs) {
  if (const auto* input = std::get_if<convention::InputTensor>(&argument.value)) {
    return inputs.at(input->name);
  }
  if (const auto* dtype = std::get_if<convention::TorchDType>(&argument.value)) return dtype->code;
  return std::visit(
      []<class T>(const T& value) {
        if constexpr (std::is_same_v<T, std::monostate>) {
          return c10::IValue();
        } else {
          return c10::IValue(value);
        }
      },
      std::get<Value>(argument.value));
}

// The installed schema orders the arguments and supplies the defaults. Empty if it is an older one
// that lacks some of them.
std::optional<torch::jit::Stack> stack_for(const c10::FunctionSchema& schema,
                                           const convention::TorchCall& call,
                                           const Tensors& inputs) {
  torch::jit::Stack stack;
  std::unordered_map<std::string, c10::IValue> keywords;
  for (const auto& argument : call.positional) stack.push_back(boxed(argument, inputs));
  for (const auto& argument : call.keywords) keywords[argument.name] = boxed(argument, inputs);
  try {
    schema.checkAndNormalizeInputs(stack, keywords);
  } catch (const std::exception&) {
    return std::nullopt;
  }
  return stack;
}

Tensors dispatch(const c10::OperatorHandle& op, const convention::TorchCall& call,
                 const Tensors& inputs, torch::jit::Stack stack) {
  op.callBoxed(stack);
  Tensors outputs;
  for (size_t i = 0; i < call.results.size(); ++i) {
    const auto& [name, in_place] = call.results[i];
    if (name.empty()) continue;
    if (in_place) outputs.set(name, inputs.at(name));
    if (i >= stack.size() || !stack[i].isTensor() || !stack[i].toTensor().defined()) continue;
    const at::Tensor& returned = stack[i].toTensor();
    if (!in_place) {
      outputs.set(name, returned);
    } else if (!returned.is_same(inputs.at(name))) {
      outputs.set("returned " + name, returned);
    }
  }
  return outputs;
}

bool has_any_operator() {
  const std::vector<std::string> functions = convention::function_names();
  return std::any_of(functions.begin(), functions.end(),
                     [](const std::string& name) { return find_operator(name).has_value(); });
}

class DispatcherDevice final : public Device {
 public:
  explicit DispatcherDevice(const DeviceSpec& spec)
      : backend_(spec, "npu"), info_(backend_.info()) {
    if (!has_any_operator()) {
      throw DeviceError(
          "{}: none of torch_npu's operators, such as npu::npu_anti_quant, is registered; name "
          "the library that registers them with library=PATH",
          spec.text);
    }
    if (const std::string* soc = info_.facts.find("soc")) info_.target = target_of_soc(*soc);
  }

  const DeviceInfo& info() const override { return info_; }

  Outcome run(const Call& call) override {
    return dialect_.run(call, std::bind_front(&DispatcherDevice::run_in, this));
  }

 private:
  Outcome run_in(const Call& call, const convention::Dialect& dialect) const {
    const auto encoded = convention::encode(call, dialect);
    const auto* torch_call = std::get_if<convention::TorchCall>(&encoded);
    if (torch_call == nullptr) {
      return Outcome::inexpressible(std::get<convention::Inexpressible>(encoded).reason);
    }
    const std::optional<c10::OperatorHandle> op = find_operator(torch_call->function);
    if (!op) return Outcome::lack(fmt::format("npu::{} is not registered", torch_call->function));
    bool fits = true;
    Outcome outcome = backend_.run(call, [&](const Tensors& inputs) {
      std::optional<torch::jit::Stack> stack = stack_for(op->schema(), *torch_call, inputs);
      fits = stack.has_value();
      return fits ? dispatch(*op, *torch_call, inputs, *std::move(stack)) : Tensors();
    });
    if (fits) return outcome;
    return Outcome::inexpressible(fmt::format("the call does not fit the installed {}\n{}",
                                              c10::toString(op->schema()),
                                              convention::format_call(*torch_call)));
  }

  Backend backend_;
  DeviceInfo info_;
  convention::ProbedDialect dialect_;
};

}  // namespace

std::unique_ptr<Device> open_dispatcher(const DeviceSpec& spec) {
  return std::make_unique<DispatcherDevice>(spec);
}

}  // namespace opsieve::libtorch
