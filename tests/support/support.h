#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "core/device.h"
#include "properties/catalog.h"

namespace opsieve {

const Catalog& catalog();

// From what follows the operator in a case file.
Case case_of(std::string_view op, std::string_view fields);

// A device with a bug: `change` alters each of its outcomes, whose outputs are dense copies.
class Sabotaged final : public Device {
 public:
  using Change = std::function<void(const Call&, Outcome&)>;

  explicit Sabotaged(Change change, const std::string& device = "aten:cpu");

  const DeviceInfo& info() const override { return info_; }
  Outcome run(const Call& call) override;
  Outcome run_during(const Call& call, const IdleTask& idle_task) override {
    idle_task();
    return run(call);
  }

 private:
  DeviceInfo info_{.spec = "sabotaged"};
  Change change_;
  Device* device_;
};

// Sets each element of an output, if there is one, to change(its number, its value).
void alter(Outcome& outcome, std::string_view output,
           const std::function<double(int64_t, double)>& change);

}  // namespace opsieve
