#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "campaign/record/kernel_coverage.h"
#include "campaign/record/run_part.h"
#include "campaign/triage/finding.h"
#include "core/util/named.h"
#include "properties/check/judge.h"

namespace opsieve {

// Cases are counted under this feature by their size class, and under an axis by its sign.
inline constexpr std::string_view kSizeFeature = "size";
inline constexpr std::string_view kNegativeAxis = "negative";
inline constexpr std::string_view kNonNegativeAxis = "non-negative";
// A list of reasons counts under this those that it has no room for.
inline constexpr std::string_view kOtherReasons = "other";

// What a case is counted under.
struct CaseLabels {
  // By feature: its size class, and each dtype, attribute, optional input and layout.
  Named<std::string> values;
  // Of its largest input.
  int64_t elements = 0;
  // An input has no elements, so a kernel may answer without computing anything.
  bool is_empty = false;
};

CaseLabels labels_of(const Case& c, const Schema& schema);
// Whether every card has room for the class.
bool is_ordinary_size(std::string_view size_class);
std::vector<std::string> in_order_of_size(const std::vector<std::string>& size_classes);

// Cases by feature, and then by its value.
using Coverage = Named<Named<int64_t>>;

// What became of one operator's cases.
struct Tally {
  int64_t passed = 0;
  int64_t rejected = 0;
  int64_t failed = 0;
  int64_t declined = 0;
  int64_t unsupported = 0;
  int64_t exhausted = 0;
  int64_t left_out = 0;
  // The unsupported and exhausted cases that the device should have answered.
  int64_t lost = 0;
  // The answers that tested nothing: most intervals of an output were too wide to tell anything, or
  // an input was empty.
  int64_t vague = 0;
  int64_t empty = 0;
  Sharpness sharpness;
  // How many cases each invariant applied to.
  Named<int64_t> invariants;

  // The reasons that the device gave for the cases that were unsupported or exhausted it.
  Named<int64_t> skip_reasons;
  Named<int64_t> loss_reasons;
  Named<int64_t> declined_reasons;
  Named<int64_t> left_out_reasons;

  // The answers that were judged, those of them that tested nothing, and the lost cases.
  Coverage coverage;
  Coverage vague_coverage;
  Coverage empty_coverage;
  Coverage lost_coverage;
  // Of a case's largest input. 0 if there is no such case.
  int64_t most_elements_tested = 0;
  int64_t fewest_elements_lost = 0;

  // The user asked for this operator, so the device may not simply lack it.
  bool is_named = false;
  // Those that a search could have reached.
  std::vector<std::string> size_classes;

  void add(const Verdict& verdict);
  void add(const Tally& other);
  void cover(const Case& c, const Schema& schema, const Verdict& verdict);
  // Edges crowd around a few cases, so vague ones say nothing of the rest of their class.
  void cover_edge(const Case& c, const Schema& schema, const Verdict& verdict);

  int64_t answers() const { return passed + failed; }
  int64_t judged() const { return answers() + rejected; }
  int64_t drawn() const { return judged() + declined + unsupported + exhausted + left_out; }
  // The answers that could have shown a wrong value: all, or those with one value of a feature.
  int64_t tested() const { return answers() - vague - empty; }
  int64_t tested(std::string_view feature, std::string_view value) const;
  std::vector<std::string> sizes_not_reached() const;
};

// A tally's members by their names in JSON, for adding, writing and reading.
inline constexpr std::pair<std::string_view, int64_t Tally::*> kTallyCounts[] = {
    {"passed", &Tally::passed},           {"invalid_refused", &Tally::rejected},
    {"failed", &Tally::failed},           {"declined", &Tally::declined},
    {"unsupported", &Tally::unsupported}, {"exhausted", &Tally::exhausted},
    {"left_out", &Tally::left_out},       {"lost", &Tally::lost},
    {"vague_cases", &Tally::vague},       {"empty_cases", &Tally::empty}};
inline constexpr std::pair<std::string_view, Named<int64_t> Tally::*> kTallyReasons[] = {
    {"unsupported_reasons", &Tally::skip_reasons},
    {"lost_reasons", &Tally::loss_reasons},
    {"declined_reasons", &Tally::declined_reasons},
    {"left_out_reasons", &Tally::left_out_reasons}};
inline constexpr std::pair<std::string_view, Coverage Tally::*> kTallyTables[] = {
    {"coverage", &Tally::coverage},
    {"vague_coverage", &Tally::vague_coverage},
    {"empty_coverage", &Tally::empty_coverage},
    {"lost_coverage", &Tally::lost_coverage}};

std::vector<std::pair<std::string, int64_t>> most_first(const Named<int64_t>& counts);

// What became of a stored case that is no new finding, or of a dumped call.
struct Replayed {
  enum class Result : uint8_t { ok, known, skipped, failed };

  std::filesystem::path file;
  std::string op;
  Result result = Result::ok;
  std::string reason;
};

std::string_view name_of(Replayed::Result result);

struct RunSummary {
  DeviceInfo device;
  Target target;
  std::vector<Check> skipped;
  std::optional<uint64_t> seed;
  // Of searching, without shrinking and compiling.
  double seconds = 0;
  double compile_seconds = 0;
  Named<Tally> operators;
  KernelCoverage kernel_coverage;
  // New ones and accepted ones.
  std::vector<Finding> findings;
  // Accepted findings that no longer fail.
  std::vector<Finding> fixed;
  int64_t failures_not_pursued = 0;
  // Why the run ended early.
  std::string device_error;
  bool was_interrupted = false;
  std::vector<RunPart> parts;
  // What a merged run lacks, and what else its reader should know.
  std::vector<std::string> gaps;
  std::vector<std::string> notes;
  // By operator, of a search.
  Named<Progress> progress;
  std::vector<Replayed> replayed;

  Tally& tally(const std::string& op) {
    return operators.contains(op) ? operators.at(op) : operators.set(op, {});
  }
  int64_t judged() const;
  int64_t new_findings() const;
  // A device that only ever refuses has shown nothing, unless stored cases asked for just that.
  bool has_judged() const;
};

}  // namespace opsieve
