#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "adapters/device_spec.h"
#include "adapters/open.h"
#include "campaign/record/case_inputs.h"

namespace opsieve {

// What each element of an output may be, in row-major order.
struct AllowedValues {
  static constexpr uint8_t kAlsoNaN = 1;
  static constexpr uint8_t kAlsoInfinity = 2;
  static constexpr uint8_t kAlsoMinusInfinity = 4;

  // Both are NaN if there is no interval.
  std::vector<double> low;
  std::vector<double> high;
  // The non-finite values that are allowed besides.
  std::vector<uint8_t> also;

  bool has_also() const;
};

// One stored case, with all that an export needs to know of it.
class Reproduction {
 public:
  struct Step {
    Call call;
    Validity validity;
  };

  // `signatures` are those of the operators from files.
  Reproduction(CaseInput input, const Catalog& catalog, DeviceSpec device, Target target,
               Named<Signature> signatures, int64_t max_bytes);

  const CaseInput& input() const { return input_; }
  // Null for a plain case.
  const Finding* finding() const { return input_.finding ? &*input_.finding : nullptr; }
  const Catalog& catalog() const { return catalog_; }
  const DeviceSpec& device() const { return device_; }
  const Target& target() const { return target_; }
  const Signature* signature() const { return signatures_.find(input_.c.op); }

  const std::vector<Step>& earlier_steps() const { return earlier_steps_; }
  const Step& step() const { return step_; }
  // How often the call must be made for its failure to show.
  int64_t repetitions() const;
  bool fails(Check check) const {
    return finding() != nullptr && finding()->failure.check == check;
  }
  // Empty for a case that has no meaning.
  Named<AllowedValues> allowed() const;

  // What an export opens with, not yet escaped.
  std::vector<std::string> introduction() const;
  // Throws InputError unless looking at the outputs of its calls can show the failure.
  void check_failure_is_visible() const;

 private:
  CaseInput input_;
  const Catalog& catalog_;
  DeviceSpec device_;
  Target target_;
  Named<Signature> signatures_;
  std::vector<Step> earlier_steps_;
  Step step_;
};

// Throws InputError if an exported program is too long to be read or compiled.
void check_export_size(const std::string& source);
// The same, before it is written.
void check_export_size(const Call& call);

}  // namespace opsieve
