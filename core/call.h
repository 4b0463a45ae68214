#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/passing.h"
#include "core/tensor.h"
#include "core/util/named.h"
#include "core/value.h"

namespace opsieve {

// Bytes that fill memory which a kernel must not read, or must overwrite. The first is NaN in f16,
// bf16 and f32; the second is a large finite number in each.
inline constexpr uint8_t kFirstPoison = 0xff;
inline constexpr uint8_t kSecondPoison = 0x7b;

struct OutputSpec {
  DType dtype = DType::f32;
  Shape shape;
  // Written over the input of the same name.
  bool in_place = false;
  // Dense, poisoned and guarded memory for it, given to a device that takes output buffers.
  std::optional<Tensor> buffer;
};

// One call of an operator, named and typed so that a device needs no schema. It may have no
// meaning: adapters pass it on as it is, for the device to refuse.
struct Call {
  std::string op;
  // An absent optional input is not listed.
  Named<Tensor> inputs;
  // Every attribute, defaults included.
  Named<Value> attributes;
  // The outputs that this call defines. For a call with no meaning, a best guess.
  Named<OutputSpec> outputs;
  // For the outputs, the workspace and the guard bands. The gaps of inputs hold the first.
  uint8_t poison = kFirstPoison;
  // Host tensors end flush with a guard page, where any access crashes, instead of a guard band.
  bool at_guard_page = false;
  // For the inputs and outputs that are lists, or in the NZ format.
  Named<Passing> passing;

  const Tensor& input(std::string_view name) const { return inputs.at(name); }
  const Tensor* optional_input(std::string_view name) const { return inputs.find(name); }

  // Null if the attribute is none, or of another type.
  template <class T>
  const T* optional_attribute(std::string_view name) const {
    return std::get_if<T>(&attributes.at(name));
  }
  template <class T>
  const T& attribute(std::string_view name) const {
    return std::get<T>(attributes.at(name));
  }
  // Empty if the attribute is none, or a code that names no dtype.
  std::optional<DType> dtype_attribute(std::string_view name) const {
    const auto* text = optional_attribute<std::string>(name);
    return text != nullptr ? parse_dtype(*text) : std::nullopt;
  }

  int64_t input_elements() const {
    int64_t count = 0;
    for (const auto& [name, tensor] : inputs) count += tensor.count();
    return count;
  }
};

}  // namespace opsieve
