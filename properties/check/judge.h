#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/device.h"
#include "properties/catalog.h"
#include "properties/check/check.h"
#include "properties/check/comparison.h"
#include "properties/check/intervals.h"

namespace opsieve {

// What a device is held to.
struct CheckConfig {
  Target target;
  std::vector<Check> skipped;
  // Also send the invalid cases that the chip is known never to check.
  bool tries_unchecked = false;
  int64_t max_bytes = kDefaultMaxBytes;
  // By operator. No call outside these is made, not by an invariant and not while shrinking.
  Named<Conditions> where;
  // For a large case of an operator file. It changes only what is said of a failure.
  Screen screen = Screen::thoroughly;

  bool skips(Check check) const;
};

// The cores that a judge may use. They change no verdict.
struct Cores {
  int for_a_large_case = 1;
  // There is one for the reference to use while the device works.
  bool has_spare = false;
};

// The checks of one case that cost more than its one call.
struct Extras {
  std::vector<const Invariant*> invariants;
  // How often the call is made again, to see whether it gives the same.
  int64_t repeats = 0;
  // Host tensors end in a guard band, which shows a stray write and poisons a stray read, or at a
  // guard page, which shows even a read that changes nothing.
  enum class Guard : uint8_t { band, page, both } guard = Guard::band;
  // Of inputs and outputs together. Invariants hold whole tensors in f64, so they leave larger
  // cases to the reference.
  int64_t most_elements_for_invariants = int64_t{1} << 24;

  // Every one.
  static Extras all(const Subject& subject);
  // Those that it takes to see this again.
  static Extras to_see(const Subject& subject, const Symptom& symptom);
};

struct Verdict {
  enum class Result : uint8_t {
    passed,    // a right answer
    rejected,  // the refusal of a case with no meaning
    failed,
    declined,  // the refusal of an undocumented case, which tells nothing
    unsupported,
    exhausted,
    left_out,  // it was not sent, or the check that it fails is skipped
  };

  Result result = Result::passed;
  Ruling ruling;
  // Why the device gave no answer, or why the case was not sent.
  std::string message;
  // The plainest first.
  std::vector<Failure> failures;
  // The names of the outputs, if the device gave them all in their shapes.
  std::vector<std::string> outputs;
  // Set if what failed is not the case itself, but a call that followed from it.
  std::optional<Case> culprit;
  Sharpness sharpness;
  // The names of the invariants that applied.
  std::vector<std::string_view> invariants;
  // With `unsupported`: the device's interface cannot express the call, so the kernel is not at
  // fault.
  bool is_inexpressible = false;

  bool has_failed() const { return result == Result::failed; }
  // The failure of the same check on the same part, or null.
  const Failure* find(const Symptom& symptom) const;
};

// Runs cases on one device and applies the checks.
class Judge {
 public:
  Judge(const Catalog& catalog, Device& device, CheckConfig config, Cores cores = {})
      : catalog_(&catalog), device_(&device), config_(std::move(config)), cores_(cores) {}

  const Subject& subject_of(const Case& c) const { return catalog_->at(c.op); }
  Device& device() const { return *device_; }
  const CheckConfig& config() const { return config_; }
  Judge held_to(CheckConfig other) const { return {*catalog_, *device_, std::move(other), cores_}; }
  Judge skipping(Check check) const;
  // For the many cases of which it matters only whether and how they fail.
  Judge in_a_hurry() const;

  // Throws InputError if the case is too large or its shapes cannot be worked out.
  Verdict judge(const Case& c, const Extras& extras) const;

 private:
  struct CallResult {
    Verdict verdict;
    Answer answer;
    // What the device returned for in-place outputs, where that is not the argument.
    Named<Tensor> returned;
    std::optional<CachedIntervals> cached;
  };

  // One call, with every check but that of the values.
  CallResult make_checked_call(const Operator& op, const Call& call,
                               bool will_compare = false) const;
  Comparison compare(const Operator& op, const Call& call, const Named<Tensor>& outputs,
                     const std::optional<CachedIntervals>& cached = {}) const;
  void check_values(const Operator& op, const Call& call, CallResult& called) const;
  void check_repeat(const Operator& op, const Call& call, CallResult& called) const;
  void check_invariant(const Invariant& invariant, const Case& c, const Call& call,
                       CallResult& called) const;
  void fail(Verdict& verdict, Failure failure) const;
  // The first of the run's conditions that the case's real shapes and choices break, or null.
  const Condition* broken_condition(const Case& c) const;
  // A call that an invariant made, fit to be sent. Empty if it may break the run's conditions.
  std::optional<Call> within_conditions(Call derived, const Case& base,
                                        const Call& base_call) const;

  const Catalog* catalog_;
  Device* device_;
  CheckConfig config_;
  Cores cores_;
};

}  // namespace opsieve
