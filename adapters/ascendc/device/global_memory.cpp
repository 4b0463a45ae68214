#include "adapters/ascendc/device/global_memory.h"

#include <sys/mman.h>

#include <new>

namespace opsieve::ascendc {
namespace {

using operators::Operand;
using Use = Operand::Use;

constexpr uintptr_t kBlockBytes = 32;

}  // namespace

Workspace::~Workspace() {
  if (start_ != nullptr) munmap(start_, bytes_);
}

void* Workspace::with_room_for(size_t bytes) {
  if (start_ != nullptr && bytes <= bytes_) return start_;
  bytes += kSystemWorkspaceBytes;
  void* larger = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (larger == MAP_FAILED) throw std::bad_alloc();
  if (start_ != nullptr) munmap(start_, bytes_);
  bytes_ = bytes;
  return start_ = larger;
}

Shape vendor_shape(const Tensor& tensor) {
  Shape shape = tensor.shape;
  if (is_pair(tensor.dtype) && shape.empty()) shape.push_back(1);
  if (is_pair(tensor.dtype)) shape.back() *= 2;
  return shape;
}

GlobalMemory::GlobalMemory(const abi::OperatorDefinition& definition, Arguments& arguments) {
  for (size_t i = 0; i < arguments.tensors.size(); ++i) {
    const abi::TensorDefinition& tensor = tensor_at(definition, i);
    std::vector<Operand>& operands = arguments.tensors[i];
    for (size_t member = 0; member < operands.size(); ++member) {
      const std::string name =
          tensor.is_list ? fmt::format("{}[{}]", tensor.name, member) : tensor.name;
      operands[member].tensor = place(operands[member], tensor, name);
    }
    if (tensor.is_list) {
      append_list(tensor.name, operands);
    } else {
      addresses_.push_back(operands.empty() ? nullptr : operands.front().tensor->data());
    }
  }
}

Tensor GlobalMemory::place(const Operand& operand, const abi::TensorDefinition& definition,
                           const std::string& name) {
  const Tensor& given = *operand.tensor;
  for (const Placed& each : placed_) {
    if (operand.use == Use::in_place && each.original.name == operand.name &&
        each.original.tensor->data() == given.data())
      return each.dense;
  }
  const bool has_values = is_one_of(operand.use, {Use::read, Use::in_place});
  Tensor dense = given;
  if (operand.use == Use::ignored || !given.is_dense() ||
      reinterpret_cast<uintptr_t>(given.data()) % kBlockBytes != 0) {
    dense = Tensor::empty(given.dtype, given.shape);
    // An output keeps its poison, by which an element that is never written is known.
    if (operand.use != Use::ignored) dense.copy_from(given);
  }
  const bool is_filled = !has_values && definition.has_initial_value;
  if (is_filled)
    dense.copy_from(Tensor::of(dense.dtype, {}, {definition.initial_value}).expand(dense.shape));
  regions_.push_back({name, dense.data(), static_cast<size_t>(dense.count() * size_of(dense.dtype)),
                      operand.use == Use::read ? Region::Role::kInput : Region::Role::kOutput,
                      has_values || is_filled});
  placed_.push_back({operand, dense});
  return dense;
}

// The table that ListTensorDesc reads: the offset of the addresses, each member's rank and shape,
// and the addresses.
void GlobalMemory::append_list(const std::string& name, const std::vector<Operand>& members) {
  std::vector<uint64_t>& table = list_tables_.emplace_back(1);
  for (const Operand& member : members) {
    const Shape shape = vendor_shape(*member.tensor);
    table.push_back(uint64_t{members.size()} << 32 | shape.size());
    table.insert(table.end(), shape.begin(), shape.end());
    if (shape.empty()) table.push_back(0);
  }
  table[0] = table.size() * sizeof(uint64_t);
  for (const Operand& member : members)
    table.push_back(reinterpret_cast<uintptr_t>(member.tensor->data()));
  append({name, table.data(), table.size() * sizeof(uint64_t), Region::Role::kTiling});
}

void GlobalMemory::append(const Region& region) {
  regions_.push_back(region);
  addresses_.push_back(region.address);
}

Named<Tensor> GlobalMemory::take_outputs(const Call& call) const {
  Named<Tensor> outputs;
  for (const auto& [original, dense] : placed_) {
    if (!is_one_of(original.use, {Use::written, Use::in_place})) continue;
    if (dense.data() != original.tensor->data()) original.tensor->copy_from(dense);
    const Tensor whole = original.whole.value_or(*original.tensor);
    // The binding may have passed it in another shape.
    const Shape& shape = call.outputs.at(original.name).shape;
    outputs.set(original.name, whole.shape == shape ? whole : whole.reshape(shape));
  }
  return outputs;
}

}  // namespace opsieve::ascendc
