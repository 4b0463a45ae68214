#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "campaign/explain/measurement.h"
#include "campaign/shrink/shrink.h"
#include "campaign/triage/place.h"
#include "campaign/triage/probe.h"
#include "core/case_file/case_file.h"
#include "core/condition.h"
#include "core/device.h"
#include "core/util/json.h"
#include "properties/check/check.h"
#include "reference/target.h"

namespace opsieve {

// One bug: a minimal failing case, its check, its conditions and its evidence.
struct Finding {
  Case minimal;
  Failure failure;
  // Each output that the bug spoils, with each kind of damage that it does there.
  std::vector<Symptom> symptoms;
  std::vector<Place> places;
  Conditions conditions;
  // Other sets of conditions under which it happens.
  std::vector<Conditions> alternatives;
  // The minimal cases of those other forms. A fix must cure them too.
  std::vector<Case> other_cases;
  Circumstances circumstances;
  // False if it was seen once, and nothing brought it back.
  bool recurs = true;
  // The minimal case has no meaning.
  bool is_invalid = false;
  // The names of the invariants that the minimal case breaks as well.
  std::vector<std::string> also_breaks;
  std::vector<std::string> remarks;
  // The names of the files of findings that look like this one, and may or may not be its bug.
  std::vector<std::string> possibly_related;
  // Of the minimal case, and then of any larger one that shows more.
  std::vector<Measurement> measurements;
  // As the command named it, if the operator is a user's own.
  std::string operator_file;
  DeviceInfo device;
  Target target;
  // Of the opsieve that found it. The first release did not say.
  std::string version;
  // Of the case that it was shrunk from.
  int64_t original_elements = 0;

  // These belong to a run, and are not stored.
  std::filesystem::path file;
  std::optional<double> found_after_seconds;
  int64_t failing_cases = 0;
  // The failures of larger cases, from which its places were read.
  std::vector<Failure> larger_failures;
  // By the names of the shrinker's passes.
  Named<PassCounts> shrinking;
  bool is_known = false;
  // The run was told to stop while this was being shrunk or explained.
  bool was_interrupted = false;
  // Shrinking or explaining ran out of time.
  bool was_cut_short = false;

  // As it was seen: not shrunk, and not explained.
  static Finding of(const FailingCase& failing, const Judge& judge);

  int64_t input_elements() const;
  // Its case alone makes it fail, every time.
  bool is_plain() const { return recurs && circumstances.is_plain(); }
  // One of its conditions is on values.
  bool needs_its_values() const;
  // Whether one of its symptoms is of the same check on the same part.
  bool is_at(const Symptom& symptom) const;
  // Whether one of them is also of the same kind of damage.
  bool shows(const Symptom& symptom) const;
  // Whether the wrong elements lie where this bug's do.
  bool has_place_for(const Failure& other) const;
  // Its conditions, then its alternatives.
  std::vector<const Conditions*> causes() const;
  // Takes in another finding of the same bug.
  void add_form(const Finding& other);
  FailingCase failing() const { return {minimal, failure, is_invalid}; }
};

// A finding's file is its minimal case with a "finding" section.
Json finding_json(const Finding& finding);
// Fills in what the section stores. Throws InputError, naming the field.
void read_finding(const Field& section, const CaseContext& context, Finding& finding);

// The same case gets the same name, so a second run does not add a second file. Another case must
// never take its place.
std::string file_name_of(const Case& c);
// Writes the finding to its file. If it has none yet, that is named after its case, in `folder`,
// with a number added if the file of that name holds another failure of the case.
void save(Finding& finding, const std::filesystem::path& folder);
// The case alone, likewise. Returns its file.
std::filesystem::path save(const Case& c, const std::filesystem::path& folder);
void save_as(const Case& c, const std::filesystem::path& file);

}  // namespace opsieve
