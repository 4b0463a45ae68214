#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "adapters/loaded_code.h"
#include "campaign/record/tally.h"
#include "campaign/triage/triage.h"
#include "cli/arguments.h"
#include "cli/operators.h"
#include "cli/results.h"
#include "properties/check/judge.h"

namespace opsieve {

// What every judging command sets up, prints and ends with.
class Session {
 public:
  // Checks the arguments and reads the accepted findings. Starts no device yet, so that a mistake
  // is reported at once.
  explicit Session(Arguments arguments);

  const Arguments& arguments() const { return arguments_; }
  const Catalog& catalog() const { return operators_.catalog(); }
  const Operators& operators() const { return operators_; }
  // Those that the command names.
  const std::vector<std::string>& named_operators() const { return operators_.named(); }
  // Its chip is the device's only once that has started.
  Scope scope() const;
  // Within --where and what the device declares, for an operator that the session started with.
  const Scope& scope_of(const Subject& subject) const { return scopes_.at(subject.name()); }

  // Starts the devices, says what they are, and replays the accepted findings of these operators.
  void start(const std::vector<std::string>& operators);
  // Starts the devices early. Returns those of the operators that the device is about, if it is
  // about only some, as a kernel's project is.
  std::vector<std::string> open_for_any_of(const std::vector<std::string>& operators);
  // With a device of the command's own, in place of --device.
  void start_with(std::unique_ptr<Device> device);
  const std::vector<Judge>& judges() const { return judges_; }
  // Whether the device cannot support the check.
  bool lacks(Check check) const;
  // Accepted crashes and hangs, which a device in this process must not be made to repeat.
  const std::vector<Finding>& known_fatal() const { return known_; }
  Triage& triage() { return triage_; }
  RunSummary& summary() { return summary_; }

  // Starts the record of a search in --out, from where the last one stopped if --resume is given.
  void keep_record(const std::vector<std::string>& operators, Shard shard = {});
  // Brings the record up to date.
  void checkpoint();

  void print(std::string_view text) const;
  // One line on a terminal, which the next text replaces. A log gets a line now and then.
  void show_progress(int64_t cases, double seconds);

  // Prints the summary, writes the reports, and returns the exit status.
  int finish();

 private:
  void open_devices(const std::vector<std::string>& operators);
  void obey_declarations();
  void note_loaded_code();
  RunSummary results() const;
  void find_scopes(const std::vector<const Subject*>& subjects);

  Arguments arguments_;
  // Only for `check`, which can be resumed.
  std::unique_ptr<LoadedCodeLog> loaded_code_;
  Operators operators_;
  CheckConfig config_;
  std::vector<Condition> where_;
  Named<Scope> scopes_;
  std::vector<Finding> known_;
  std::vector<std::unique_ptr<Device>> devices_;
  std::vector<Judge> judges_;
  Triage triage_;
  RunSummary summary_;
  // In seconds of search. A default run ends before the first.
  double next_logged_progress_ = 12;
};

// Runs a judging command and returns its status. If the device gives up or a signal comes, at any
// point, the reports are still written and say so: an earlier run's must not pass for this one's.
int run_session(const Arguments& arguments, const std::function<void(Session&)>& work);

// As --target and --profile change it.
Target target_for(const Arguments& arguments, Target target);

// The first Ctrl-C or SIGTERM ends the run with its summary. A second ends it at once.
void stop_on_signals();

// Prints what a command throws, and returns the exit status for it.
int status_of(const std::function<int()>& command);

}  // namespace opsieve
