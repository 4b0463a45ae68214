#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/case.h"
#include "core/device.h"
#include "core/json.h"
#include "properties/check.h"
#include "properties/condition.h"
#include "reference/target.h"

namespace opsieve {

// One bug: a minimal failing case, its check, its conditions and its evidence.
struct Finding {
  Case minimal;
  Failure failure;
  // Every kind of damage that the bug has been seen to do.
  std::vector<std::string> damages;
  std::vector<Condition> conditions;
  // The names of the invariants that the minimal case breaks as well.
  std::vector<std::string> also_breaks;
  std::vector<std::string> remarks;
  DeviceInfo device;
  Target target;
  // Of the case that it was shrunk from.
  int64_t original_elements = 0;

  // These belong to a run, and are not stored.
  std::filesystem::path file;
  std::optional<double> found_after_seconds;
  int64_t failing_cases = 0;
  bool is_known = false;
  bool repeats = true;

  int64_t input_elements() const;
};

// Says what ran and what it was held to.
void set_provenance(Json& json, const DeviceInfo& device, const Target& target);

// A finding's file is its minimal case with a "finding" section.
Json finding_json(const Finding& finding);
// Fills in what the section stores. Throws InputError, naming the field.
void read_finding(const Field& section, Finding& finding);

// Writes the finding to its file. If it has none yet, that is named after its case, in `folder`.
void save(Finding& finding, const std::filesystem::path& folder);
// The case alone, likewise. Returns its file.
std::filesystem::path save(const Case& c, const std::filesystem::path& folder);

}  // namespace opsieve
