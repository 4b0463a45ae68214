#include "importing/recording.h"

#include <algorithm>

#include "core/recipe.h"
#include "properties/check/check.h"
#include "reports/finding_text.h"

namespace opsieve::importing {

Recording::Recording()
    : info_{.spec = std::string(kDumpDevice),
            .unsupported_checks = names_of({Check::unwritten, Check::overrun, Check::input_changed,
                                            Check::nondeterministic, Check::refused_valid,
                                            Check::crash, Check::timeout}),
            .notice =
                "a dump shows one answer, so only its values and the invariants of one call are "
                "judged"} {}

void Recording::load(Call call, Named<Tensor> outputs) {
  call_ = std::move(call);
  outputs_ = std::move(outputs);
  for (const auto& [name, spec] : call_.outputs) {
    if (!outputs_.contains(name)) outputs_.set(name, fill(Recipe(), spec.dtype, spec.shape));
  }
}

Outcome Recording::run(const Call& call) {
  const auto is_same = [&](const auto& input) {
    const Tensor* own = call_.optional_input(input.first);
    return own != nullptr && identical(*own, input.second);
  };
  // NaN is no value's equal.
  const auto is_set_alike = [&](const auto& attribute) {
    return format_value(attribute.second) == format_value(call_.attributes.at(attribute.first));
  };
  if (call.op != call_.op || call.inputs.size() != call_.inputs.size() ||
      !std::all_of(call.attributes.begin(), call.attributes.end(), is_set_alike) ||
      !std::all_of(call.inputs.begin(), call.inputs.end(), is_same)) {
    return Outcome::lack("the dump does not hold this call");
  }
  return Outcome::answer(outputs_);
}

}  // namespace opsieve::importing
