#include "operators/built_in.h"

#include <algorithm>

const opsieve::Schema& opsieve::schema_of(std::string_view built_in) {
  const auto has_name = [&](const auto& each) { return each.schema.name == built_in; };
  return std::ranges::find_if(operators::built_in(), has_name)->schema;
}

namespace opsieve::operators {

const std::vector<Description>& built_in() {
#define OPSIEVE_DESCRIBE(name) name(),
  static const std::vector<Description> kAll = {OPSIEVE_BUILT_IN_OPERATORS(OPSIEVE_DESCRIBE)};
  return kAll;
}

const Function* function_of(std::string_view op, Interface interface, const Named<Tensor>* inputs) {
  for (const Description& each : built_in()) {
    if (each.schema.name != op) continue;
    for (const Function& function : each.functions) {
      const std::string& needed = function.needs_input;
      const bool serves = inputs == nullptr || needed.empty() || inputs->contains(needed);
      if (function.interface == interface && serves) return &function;
    }
  }
  return nullptr;
}

}  // namespace opsieve::operators
