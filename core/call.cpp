#include "core/call.h"

namespace opsieve {

std::optional<DType> Call::dtype_attribute(std::string_view name) const {
  const auto* text = optional_attribute<std::string>(name);
  return text != nullptr ? parse_dtype(*text) : std::nullopt;
}

int64_t Call::input_elements() const {
  int64_t count = 0;
  for (const auto& [name, tensor] : inputs) count += tensor.count();
  return count;
}

}  // namespace opsieve
