#include "adapters/aclnn/launch.h"

#include "adapters/aclnn/first_phase.h"
#include "adapters/aclnn/status.h"

namespace opsieve::aclnn {
namespace {

// A size like this has wrapped around or was never set. It must not pass for a lack of memory.
constexpr uint64_t kImpossibleBytes = uint64_t{1} << 48;

// `descriptors` are those of the operands that have a tensor, in order.
FirstPhaseCall first_phase_with(std::vector<operators::AclnnArgument>& arguments,
                                std::vector<aclTensor*>& descriptors, Runtime& runtime) {
  FirstPhaseCall call;
  auto descriptor = descriptors.begin();
  const auto add = [&]<class Argument>(Argument& argument) {
    if constexpr (std::is_same_v<Argument, Operand>) {
      call.add(argument.tensor ? *descriptor++ : nullptr);
    } else if constexpr (std::is_same_v<Argument, std::string>) {
      call.add(argument.data());
    } else if constexpr (std::is_arithmetic_v<Argument>) {
      call.add(argument);
    } else if constexpr (std::is_same_v<Argument, operators::Scalar>) {
      call.add(runtime.create_scalar(argument));
    } else if constexpr (std::is_same_v<Argument, std::vector<Operand>>) {
      call.add(runtime.create_list({descriptor, argument.size()}));
      descriptor += std::ssize(argument);
    } else {
      call.add(runtime.create_array(argument));
    }
  };
  for (operators::AclnnArgument& argument : arguments) std::visit(add, argument);
  return call;
}

}  // namespace

Outcome Launcher::launch(const Entry& entry, uint8_t poison,
                         std::vector<operators::AclnnArgument>& arguments) {
  operands_ = operands_in(arguments);
  Outcome outcome;
  try {
    runtime_.enter_thread();
    place_operands(poison);
    uint64_t workspace_bytes = 0;
    aclOpExecutor* executor = nullptr;
    const acl::Status status = call_first_phase(entry, arguments, workspace_bytes, executor);
    outcome = status == acl::kSuccess
                  ? execute(entry, poison, workspace_bytes, executor)
                  : outcome_of(runtime_.failure(entry.name + "GetWorkspaceSize", status), true);
  } catch (const Failed& failure) {
    outcome = outcome_of(failure, false);
  }
  destroy_arguments();
  return outcome;
}

std::optional<Plan> Launcher::plan(const Entry& entry,
                                   std::vector<operators::AclnnArgument>& arguments) {
  std::optional<Plan> plan;
  try {
    runtime_.enter_thread();
    for (const Operand* operand : operands_in(arguments))
      descriptors_.push_back(describe(*operand, nullptr));
    uint64_t workspace_bytes = 0;
    aclOpExecutor* executor = nullptr;
    if (call_first_phase(entry, arguments, workspace_bytes, executor) == acl::kSuccess) {
      runtime_.discard(executor);
      plan = {.numbers = {static_cast<int64_t>(workspace_bytes)}};
    }
  } catch (const Failed&) {
    plan.reset();
  }
  destroy_arguments();
  return plan;
}

acl::Status Launcher::call_first_phase(const Entry& entry,
                                       std::vector<operators::AclnnArgument>& arguments,
                                       uint64_t& workspace_bytes, aclOpExecutor*& executor) {
  FirstPhaseCall first_phase = first_phase_with(arguments, descriptors_, runtime_);
  first_phase.add(&workspace_bytes);
  first_phase.add(&executor);
  runtime_.forget_messages();
  return first_phase.call(entry.first_phase);
}

void Launcher::destroy_arguments() {
  runtime_.destroy_others();
  for (aclTensor* descriptor : descriptors_) {
    if (descriptor != nullptr) runtime_.destroy(descriptor);
  }
  descriptors_.clear();
}

void Launcher::place_operands(uint8_t poison) {
  using enum Operand::Use;
  pieces_.clear();
  for (const Operand* operand : operands_) {
    // A read past an input gives NaN. Around what is written lies something else, so that such a
    // NaN shows there too.
    pieces_.push_back({.name = operand->name,
                       .bytes = operand->tensor->storage_bytes,
                       .host = operand->use == ignored ? nullptr : operand->tensor->storage.get(),
                       .starts_as_poison = is_one_of(operand->use, {written, ignored}),
                       .band = operand->use == read ? kFirstPoison : kSecondPoison});
  }
  tensors_.place(pieces_, poison);
  for (size_t i = 0; i < pieces_.size(); ++i) {
    descriptors_.push_back(describe(*operands_[i], pieces_[i].address));
  }
}

aclTensor* Launcher::describe(const Operand& operand, std::byte* storage) {
  const operators::TensorDescription d = operators::describe(operand, storage_shape_);
  return runtime_.create_tensor(d.shape.data(), d.shape.size(),
                                operators::acl_type_of(operand.tensor->dtype), d.strides.data(),
                                d.offset, d.format, d.storage_shape.data(), d.storage_shape.size(),
                                storage + d.skipped_bytes);
}

Outcome Launcher::execute(const Entry& entry, uint8_t poison, uint64_t workspace_bytes,
                          aclOpExecutor* executor) {
  if (workspace_bytes >= kImpossibleBytes) {
    runtime_.discard(executor);
    return Outcome::refusal(fmt::format("{} asks for a workspace that no card can have\n{} bytes",
                                        entry.name, workspace_bytes));
  }
  Piece workspace{"workspace", static_cast<int64_t>(workspace_bytes), nullptr, true, kSecondPoison};
  const std::span<Piece> workspaces(&workspace, workspace_bytes > 0 ? 1 : 0);
  try {
    workspace_.place(workspaces, poison);
  } catch (const Failed&) {
    runtime_.discard(executor);
    throw;
  }
  runtime_.execute(entry, workspace.address, workspace_bytes, executor);
  Outcome outcome;
  tensors_.collect(pieces_, outcome.memory_faults);
  workspace_.collect(workspaces, outcome.memory_faults);
  for (const Operand* operand : operands_) {
    if (is_one_of(operand->use, {Operand::Use::written, Operand::Use::in_place})) {
      if (operand->is_nz) copy_from_nz(*operand->tensor, operand->part);
      outcome.outputs.set(operand->name, operand->whole.value_or(*operand->tensor));
    }
  }
  return outcome;
}

Outcome Launcher::outcome_of(const Failed& failure, bool is_first_phase) {
  using Status = Outcome::Status;
  const acl::Meaning meaning = acl::meaning_of(failure.status, failure.message);
  if (is_one_of(meaning, {acl::Meaning::misuse, acl::Meaning::broken})) {
    runtime_.abandon();
    throw DeviceError("{}", failure.what());
  }
  if (meaning == acl::Meaning::out_of_memory) return {Status::exhausted, failure.what()};
  if (meaning == acl::Meaning::unsupported) return Outcome::lack(failure.what());
  if (meaning == acl::Meaning::other && is_first_phase) return Outcome::refusal(failure.what());
  runtime_.abandon();
  // A fault's message has addresses and core numbers, which must not tell one finding from another.
  return {.status = meaning == acl::Meaning::timeout ? Status::timed_out : Status::crashed,
          .message = failure.summary + (failure.message.empty() ? "" : "\n") + failure.message,
          .device_faulted = true};
}

}  // namespace opsieve::aclnn
