#pragma once

#include <filesystem>

#include "importing/intake.h"
#include "importing/report.h"

namespace opsieve::importing {

// Saves a case for each entry that can be used.
ImportReport import_cases(const Intake& intake, const std::filesystem::path& out,
                          bool skips_tensors);

class OperatorFinder {
 public:
  explicit OperatorFinder(const Intake& intake) : intake_(intake) {}

  // The convention of the entry's function, whose operator is then in the catalog. Sets the
  // record's operator if there is one, and its reason if it returns null.
  const Convention* look_up(const Entry& entry, Record& record);

 private:
  const Intake& intake_;
  // Why each of the library's operators could not be loaded, which is not tried again.
  Named<std::string> failures_;
};

// Where a case came from, and how it differs from that.
std::string note_for(const Entry& entry, const BoundCall& call);

}  // namespace opsieve::importing
