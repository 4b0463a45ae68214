#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "campaign/finding.h"
#include "campaign/run_part.h"
#include "core/named.h"
#include "properties/judge.h"

namespace opsieve {

// What became of one operator's cases.
struct Tally {
  int64_t passed = 0;
  int64_t rejected = 0;
  int64_t failed = 0;
  int64_t declined = 0;
  int64_t unsupported = 0;
  int64_t exhausted = 0;
  int64_t left_out = 0;
  Sharpness sharpness;
  // How many cases each invariant applied to.
  Named<int64_t> invariants;
  // The reasons that the device gave for the cases that were unsupported or exhausted it.
  Named<int64_t> excuses;
  // The answers that were judged, by feature and then by its value.
  Named<Named<int64_t>> coverage;
  // Those of which most elements had an interval too wide to tell anything.
  int64_t vague = 0;
  Named<Named<int64_t>> vague_coverage;

  void add(const Verdict& verdict);
  void add(const Tally& other);
  void cover(const Case& c, const Schema& schema, const Verdict& verdict);
  int64_t judged() const { return passed + rejected + failed; }
};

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
  // Of searching, without shrinking.
  double seconds = 0;
  Named<Tally> operators;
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
