#include "adapters/aclnn/launch.h"

#include "adapters/aclnn/status.h"

namespace opsieve::aclnn {
namespace {

// A size like this has wrapped around or was never set. It must not pass for a lack of memory.
constexpr uint64_t kImpossibleBytes = uint64_t{1} << 48;

// Pairs of int4 must lie side by side along the last axis, which ACL counts in single ones.
bool has_descriptor(const Tensor& tensor) {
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

Launcher::Slot Launcher::hold(const Operand& operand) {
  if (!operand.tensor) return std::nullopt;
  operands_.push_back(&operand);
  return operands_.size() - 1;
}

Outcome Launcher::run(const Entry& entry, uint8_t poison, const Planner& plan) {
  for (const Operand* operand : operands_) {
    if (has_descriptor(*operand->tensor)) continue;
    return Outcome::lack("aclnn cannot describe int4 pairs that are strided along the last axis");
  }
  Outcome outcome;
  try {
    runtime_.enter_thread();
    place_operands(poison);
    uint64_t workspace_bytes = 0;
    aclOpExecutor* executor = nullptr;
    const acl::Status status = plan(&workspace_bytes, &executor);
    outcome = status == acl::kSuccess
                  ? execute(entry, poison, workspace_bytes, executor)
                  : outcome_of(runtime_.failure(entry.name + "GetWorkspaceSize", status), true);
  } catch (const Failed& failure) {
    outcome = outcome_of(failure, false);
  }
  for (aclTensor* descriptor : descriptors_) runtime_.destroy(descriptor);
  descriptors_.clear();
  return outcome;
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
    descriptors_.push_back(describe(*operands_[i]->tensor, pieces_[i].address));
  }
}

aclTensor* Launcher::describe(const Tensor& tensor, std::byte* storage) {
  const auto create = [&](const Shape& shape, const Shape& strides, int64_t offset,
                          int64_t stored) {
    const bool is_shaped = storage_shape_ == StorageShape::shaped && tensor.is_dense() &&
                           stored == element_count(shape);
    return runtime_.create_tensor(
        shape.data(), shape.size(), acl_type_of(tensor.dtype), strides.data(), offset,
        is_shaped ? acl::Format::nd : format_for(shape.size()), is_shaped ? shape.data() : &stored,
        is_shaped ? shape.size() : 1, storage);
  };
  if (tensor.dtype != DType::int4x2) {
    return create(tensor.shape, tensor.strides, tensor.offset,
                  tensor.storage_bytes / size_of(tensor.dtype));
  }
  Shape strides = leading(tensor.strides);
  for (int64_t& stride : strides) stride *= 2;
  // It is not known whether ACL counts an offset in bytes or in int4, so none is given.
  storage += tensor.offset;
  return create(leading(tensor.shape) + Shape{tensor.rank() > 0 ? 2 * tensor.size(-1) : 2},
                strides + Shape{1}, 0, 2 * (tensor.storage_bytes - tensor.offset));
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
      outcome.outputs.set(operand->name, *operand->tensor);
    }
  }
  return outcome;
}

Outcome Launcher::outcome_of(const Failed& failure, bool is_first_phase) {
  using Status = Outcome::Status;
  const acl::Meaning meaning = acl::decode_status(failure.status).meaning;
  if (is_one_of(meaning, {acl::Meaning::misuse, acl::Meaning::broken})) {
    runtime_.abandon();
    throw DeviceError("{}", failure.what());
  }
  if (meaning == acl::Meaning::out_of_memory) return {Status::exhausted, failure.what()};
  if (meaning == acl::Meaning::unsupported) return Outcome::lack(failure.what());
  if (meaning == acl::Meaning::other && is_first_phase) {
    const bool is_lacking = acl::says_chip_lacks_operator(failure.message);
    return {is_lacking ? Status::unsupported : Status::refused, failure.what()};
  }
  runtime_.abandon();
  // A fault's message has addresses and core numbers, which must not tell one finding from another.
  return {.status = meaning == acl::Meaning::timeout ? Status::timed_out : Status::crashed,
          .message = failure.summary + (failure.message.empty() ? "" : "\n") + failure.message,
          .device_faulted = true};
}

}  // namespace opsieve::aclnn
