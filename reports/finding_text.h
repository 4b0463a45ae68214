#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "campaign/triage/finding.h"
#include "properties/catalog.h"

namespace opsieve {

// What a finding names as its device if its answer was dumped elsewhere.
inline constexpr std::string_view kDumpDevice = "dump";

// A finding in words, for the terminal and for every report. They are not escaped.
struct FindingText {
  // As "anti_quant on sim: value".
  std::string title;
  std::vector<std::string> arguments;
  std::string evidence;
  // As {"only when", "H > 2048"}.
  std::vector<std::pair<std::string, std::string>> facts;
  std::vector<std::string> earlier_calls;
  std::vector<std::string> remarks;
  // What the vendor's tolerance rules would have made of it.
  std::string tolerances;
  // As "found after 0.02 s; shrunk from 1,874 elements to 5".
  std::string history;
  // Empty if the finding has no file.
  std::string replay_command;

  // All of it but the title.
  std::vector<std::string> lines() const;
};

FindingText text_of(const Finding& finding, const Catalog& catalog);

std::vector<std::string> describe_arguments(const Case& c, const Schema& schema);
std::string describe_conditions(const Conditions& conditions);
// As "3 of 1,024 elements wrong, by up to 2.5 ULP".
std::string describe_error(const ErrorMap& map);

}  // namespace opsieve
