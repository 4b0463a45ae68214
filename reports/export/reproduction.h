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
};

// One stored case, with all that an export needs to know of it.
struct Reproduction {
  struct Step {
    Call call;
    Validity validity;
  };

  CaseInput input;
  const Catalog& catalog;
  DeviceSpec device;
  Target target;
  // Only for an operator from a file.
  std::optional<Signature> signature;
  // The calls that the failure needs before it, and then the case's own.
  std::vector<Step> earlier_steps;
  Step step;

  // Fills in the steps. Throws InputError.
  void make_steps(int64_t max_bytes);
  // Null for a plain case.
  const Finding* finding() const { return input.finding ? &*input.finding : nullptr; }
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
};

// Throws InputError if an exported program is too long to be read or compiled.
void check_export_size(const std::string& source);
// The same, before it is written.
void check_export_size(const Call& call);

}  // namespace opsieve
