#include "adapters/aclnn/operators.h"

#include <type_traits>
#include <utility>

#include "operators/dialect.h"

namespace opsieve::aclnn {
namespace {

template <class Parameter>
Parameter as(const Passed& passed) {
  using Held =
      std::conditional_t<std::is_same_v<Parameter, const aclTensor*>, aclTensor*, Parameter>;
  return std::get<Held>(passed);
}

// Calls a function as its exact type, which abi.h gives.
template <class Function>
struct Exactly;

template <class... Parameters>
struct Exactly<acl::Status(Parameters...)> {
  static acl::Status call(void* function, const std::vector<Passed>& arguments) {
    return [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
      return reinterpret_cast<acl::Status (*)(Parameters...)>(function)(
          as<Parameters>(arguments.at(kIndex))...);
    }(std::index_sequence_for<Parameters...>());
  }
};

FirstPhaseCaller caller_of(std::string_view function) {
#define OPSIEVE_CALLER(name) {#name, Exactly<decltype(acl::name##GetWorkspaceSize)>::call},
  static const Named<FirstPhaseCaller> kCallers = {OPSIEVE_ACLNN_FUNCTIONS(OPSIEVE_CALLER)};
  return kCallers.at(function);
}

}  // namespace

Binding::Binding(Launcher& launcher, Entry entry, const operators::Function& function)
    : launcher_(launcher),
      entry_(std::move(entry)),
      caller_(caller_of(entry_.name)),
      function_(function) {}

Outcome Binding::call(const Call& call) {
  // CANN 9.1, the first release with this operator, turns the clamp off with -1 and refuses 0. A
  // package built from earlier sources turns it off with 0, and takes -1 for a limit.
  if (!clamp_off_ && call.op == operators::kClampedOperator) {
    Outcome probe = call_in(operators::clamp_probe(), 0);
    const Tensor* gradients = probe.outputs.find("grad_x");
    if (gradients == nullptr && probe.status != Outcome::Status::refused) return probe;
    clamp_off_ = gradients != nullptr && gradients->at(0) > 0 ? 0 : -1;
  }
  return call_in(call, clamp_off_.value_or(0));
}

Outcome Binding::call_in(const Call& call, double clamp_off) {
  auto encoded = operators::encode_for_aclnn(call, function_, entry_.name, {clamp_off});
  if (const auto* obstacle = std::get_if<operators::Inexpressible>(&encoded))
    return Outcome::inexpressible(obstacle->reason);
  Outcome outcome = launcher_.launch(entry_, caller_, call.poison, std::get<0>(encoded));
  // The repeat gradient's may have been passed flat.
  for (auto& [name, given] : outcome.outputs) {
    const Shape& shape = call.outputs.at(name).shape;
    if (given.shape != shape && !call.outputs.at(name).in_place) given = given.reshape(shape);
  }
  return outcome;
}

}  // namespace opsieve::aclnn
