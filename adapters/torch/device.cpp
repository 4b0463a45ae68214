#include <ATen/core/dispatch/Dispatcher.h>

#include "adapters/soc.h"
#include "adapters/torch/backend.h"
#include "adapters/torch/tensors.h"
#include "core/util/error.h"
#include "operators/built_in.h"
#include "operators/dialect.h"
#include "operators/torch_call.h"

namespace opsieve::libtorch {
namespace {

std::optional<c10::OperatorHandle> find_operator(const std::string& function) {
  return c10::Dispatcher::singleton().findSchema({"npu::" + function, ""});
}

c10::IValue boxed(const operators::Argument& argument, const Tensors& inputs) {
  if (const auto* input = std::get_if<operators::InputTensor>(&argument.value)) {
    return inputs.at(input->name);
  }
  if (const auto* dtype = std::get_if<operators::TorchDType>(&argument.value)) return dtype->code;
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
                                           const operators::TorchCall& call,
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

Tensors dispatch(const c10::OperatorHandle& op, const operators::TorchCall& call,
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
  for (const operators::Description& each : operators::built_in()) {
    for (const operators::Function& function : each.functions) {
      if (function.interface == operators::Interface::torch &&
          find_operator(function.names.front()))
        return true;
    }
  }
  return false;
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
  Outcome run_in(const Call& call, const operators::Dialect& dialect) const {
    const auto encoded = operators::encode_for_torch(call, dialect);
    const auto* torch_call = std::get_if<operators::TorchCall>(&encoded);
    if (torch_call == nullptr) {
      return Outcome::inexpressible(std::get<operators::Inexpressible>(encoded).reason);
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
                                              operators::format_call(*torch_call)));
  }

  Backend backend_;
  DeviceInfo info_;
  operators::ProbedDialect dialect_;
};

}  // namespace

std::unique_ptr<Device> open_dispatcher(const DeviceSpec& spec) {
  return std::make_unique<DispatcherDevice>(spec);
}

}  // namespace opsieve::libtorch
