#pragma once

#include <string>
#include <variant>
#include <vector>

#include "adapters/ascendc/include/host/abi.h"
#include "core/device.h"
#include "operators/aclnn_call.h"

namespace opsieve::ascendc {

// A call in the terms of an OpDef.
struct Arguments {
  // For each input and then each output. An absent one has none, and a list has its members.
  std::vector<std::vector<operators::Operand>> tensors;
  // An attribute that is none has the OpDef's default.
  std::vector<Value> attributes;
};

// Which of an operator's arguments is which of an OpDef's: by name, or else by order. Values are
// passed as aclnn takes them.
class Binding {
 public:
  // The last two are as DeviceSpec has them. Throws InputError.
  Binding(const abi::OperatorDefinition& definition, const std::string& op,
          const std::string& signature, const std::string& aclnn_bindings);

  // As "x_grad is result", for each pair whose names differ.
  const std::vector<std::string>& pairs_by_order() const { return pairs_by_order_; }

  // An Outcome if the OpDef cannot take the call. The operands refer to this binding.
  std::variant<Arguments, Outcome> arguments_for(const Call& call) const;

 private:
  using Parameters = std::vector<operators::Parameter>;

  // `theirs` are names, and `first_place` is the place of the first of them.
  void pair(Parameters ours, const std::vector<std::string>& theirs, size_t first_place);
  void check_nothing_is_missing(const std::string& op) const;

  const abi::OperatorDefinition& definition_;
  operators::Function function_;
  // For each of the function's parameters: its index among the OpDef's inputs, outputs and
  // attributes, counted on from one kind to the next.
  std::vector<size_t> places_;
  Parameters unpaired_;
  std::vector<std::string> pairs_by_order_;
};

// Whether the OpDef's name is one of those that the operator goes by.
bool is_named_after(const abi::OperatorDefinition& definition, const std::string& op);

// The code of each tensor's dtype, absent ones too, if the OpDef lists that combination.
std::optional<std::vector<int32_t>> listed_dtypes(const abi::OperatorDefinition& definition,
                                                  const Arguments& arguments);
// The inputs, and then the outputs.
const abi::TensorDefinition& tensor_at(const abi::OperatorDefinition& definition, size_t place);

}  // namespace opsieve::ascendc
