#pragma once

#include <array>
#include <string>
#include <string_view>

#include "campaign/record/shortfalls.h"
#include "campaign/record/tally.h"
#include "reports/finding_text.h"

// Findings and runs as the terminal shows them.
namespace opsieve {

// Each ends in a newline.
std::string describe(const Finding& finding, const Catalog& catalog);
std::string describe(const Replayed& replayed);
std::string describe_device(const RunSummary& summary);
std::string describe(const RunSummary& summary);
// A line for each thing that was not judged, or is known or fixed.
std::string describe_caveats(const RunSummary& summary);

// The cells of a row of counts: judged, invalid, failed, declined, unsupported and sharp.
std::array<std::string, 6> counts_in_words(const Tally& tally);
// As " (soc Ascend910B, cann 9.0)", or empty.
std::string describe_facts(const Named<std::string>& facts);
// Its message, and its advice on a second line. It is not escaped.
std::string describe(const Shortfall& shortfall);
// As "1,024 cases judged in 0.5 s: no findings; sizes not reached: vast".
std::string describe_outcome(const RunSummary& summary);

// Without the control characters that would drive a terminal. Later lines are indented.
std::string printable(std::string_view text, std::string_view indent = "");

}  // namespace opsieve
