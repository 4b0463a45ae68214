#include "tests/support/support.h"

#include <map>

#include "adapters/open.h"
#include "campaign/record/case_inputs.h"

namespace opsieve {

const Catalog& catalog() {
  static const Catalog kCatalog = Catalog::built_in();
  return kCatalog;
}

Case case_of(std::string_view op, std::string_view fields) {
  const std::string text =
      fmt::format(R"({{"opsieve_case": 1, "operator": "{}", {}}})", op, fields);
  return read_case_text(text, "case.json", catalog(), kDefaultMaxBytes).c;
}

Sabotaged::Sabotaged(Change change, const std::string& device) : change_(std::move(change)) {
  // Never closed: at exit, the library of a device in this process is gone before this is.
  static auto& opened = *new std::map<std::string, std::unique_ptr<Device>>();
  std::unique_ptr<Device>& own = opened[device];
  if (own == nullptr) own = open_device(device, {.in_process = true});
  device_ = own.get();
}

Outcome Sabotaged::run(const Call& call) {
  Outcome outcome = device_->run(call);
  for (auto& [name, output] : outcome.outputs) output = output.dense().clone();
  change_(call, outcome);
  return outcome;
}

void alter(Outcome& outcome, std::string_view output,
           const std::function<double(int64_t, double)>& change) {
  const Tensor* tensor = outcome.outputs.find(output);
  for (int64_t i = 0; tensor != nullptr && i < tensor->count(); ++i) {
    encode(tensor->dtype, change(i, tensor->at(i)), tensor->address(i));
  }
}

}  // namespace opsieve
