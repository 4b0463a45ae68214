#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "campaign/sampling.h"
#include "properties/check/judge.h"

namespace opsieve {

// What one case says about one symptom.
enum class ProbeStatus : uint8_t {
  fails,
  passes,
  inconclusive,
  masked,  // it fails, but for the sake of another bug
};

// How often a call that fails by chance was seen to.
struct Rate {
  int64_t failures = 1;
  int64_t calls = 1;

  // Enough calls to expect this many failures.
  int64_t calls_for(int64_t expected) const { return expected * calls / failures; }
};

// What a failure needs besides its case.
struct Circumstances {
  // If given, the device starts afresh and makes these calls first.
  std::optional<std::vector<Case>> earlier_calls;
  std::optional<Rate> rate;

  bool is_plain() const { return !earlier_calls && !rate; }
};

// Starts the device afresh and makes them, if there are any.
void make_earlier_calls(const Circumstances& circumstances, const Judge& judge);

// Judges the case in its circumstances. One with a rate is repeated until it fails, or until
// `expected_failures` should have come.
Verdict judge_in(const Circumstances& circumstances, const Judge& judge, const Case& c,
                 Extras extras, int64_t expected_failures = kFailuresToBeSure);

// One failure of one case, which may be a new bug's.
struct FailingCase {
  Case c;
  Failure failure;
  // The case has no meaning.
  bool is_invalid = false;
};

// One for each failure in the verdict on a case.
std::vector<FailingCase> failing_cases_of(const Case& c, const Verdict& verdict,
                                          const Schema& schema);

struct ProbeResult {
  ProbeStatus status = ProbeStatus::inconclusive;
  // If it fails.
  Failure failure;
  Verdict verdict;

  bool fails() const { return status == ProbeStatus::fails; }
  bool fails_grossly() const { return fails() && !failure.is_slight(); }
};

// Asks of other cases whether they fail as one failing case does: the same check, on the same part.
class Probe {
 public:
  Probe(const Judge& judge, const FailingCase& failing);

  // The circumstances of each case. They may follow from it, as "the same with other values" does.
  std::function<Circumstances(const Case&)> circumstances = [](const Case&) {
    return Circumstances();
  };
  int64_t expected_failures = kFailuresToBeSure;

  // A case that cannot be built tells nothing.
  ProbeResult run(const Case& c) const;
  // The same probe, with the same circumstances for every case.
  Probe in(Circumstances fixed) const;

  const Judge& judge() const { return judge_; }
  const Symptom& symptom() const { return symptom_; }

 private:
  bool is_cured(const Verdict& verdict) const;

  Judge judge_;
  Symptom symptom_;
};

}  // namespace opsieve
