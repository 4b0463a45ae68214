#include "cli/session.h"

#include <sched.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <future>

#include "adapters/device_spec.h"
#include "adapters/guard/heap.h"
#include "adapters/open.h"
#include "campaign/clock.h"
#include "campaign/record/case_inputs.h"
#include "campaign/record/resumption.h"
#include "campaign/record/run_record.h"
#include "cli/terminal.h"
#include "core/util/files.h"
#include "core/util/lists.h"
#include "core/util/sha256.h"
#include "core/util/words.h"
#include "properties/generate/where.h"
#include "reports/terminal_text.h"

namespace opsieve {
namespace {

int usable_cores() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

// Says which option a bad value came from.
template <class Parse>
auto from_option(std::string_view option, Parse parse) {
  try {
    return parse();
  } catch (const InputError& error) {
    throw InputError("{}: {}", option, error.what());
  }
}

void say_while_waiting(std::string_view line) { show(stderr, printable(line) + "\n"); }

Target target_of(std::string_view device_target) {
  return Target::of(device_target.empty() ? Chip::generic : parse_chip(device_target));
}

std::string limit_of(const Arguments& arguments) {
  std::vector<std::string> limits;
  if (arguments.cases) limits.push_back(fmt::format("--cases {}", *arguments.cases));
  if (arguments.seconds) limits.push_back(fmt::format("--time {:g}", *arguments.seconds));
  return join(limits, " ");
}

Named<std::string> sources_of(const std::string& device, const std::vector<std::string>& operators,
                              const Catalog& catalog) {
  Named<std::string> hashes;
  if (const DeviceSpec spec = DeviceSpec::parse(device); spec.names_a_file())
    hashes.set(spec.argument, sha256_of(spec.argument));
  for (const std::string& name : operators) {
    if (const std::string& file = catalog.at(name).schema().file; !file.empty())
      hashes.set(file, sha256_of(file));
  }
  return hashes;
}

}  // namespace

Session::Session(Arguments arguments)
    : arguments_(std::move(arguments)),
      loaded_code_(arguments_.command == "check" ? std::make_unique<LoadedCodeLog>() : nullptr),
      operators_(arguments_),
      config_{target_for(arguments_, target_of("")),
              {},
              arguments_.tries_unchecked,
              arguments_.max_bytes},
      triage_({.out = arguments_.out,
               .seconds_per_finding = arguments_.shrink_seconds,
               .stops_at_first = arguments_.fail_fast,
               .on_finding = [this](const Finding& finding) {
                 print("\n" + describe(finding, catalog()));
               }}) {
  keep_heap_warm();
  if (arguments_.devices.empty()) arguments_.devices.emplace_back(kDefaultDevice);
  if (arguments_.devices.size() > 1 && arguments_.command != "check") {
    throw InputError("--device: {} takes one device", arguments_.command);
  }
  if (arguments_.jobs && *arguments_.jobs < std::ssize(arguments_.devices)) {
    throw InputError("--jobs: {} would leave some of the {} devices idle", *arguments_.jobs,
                     arguments_.devices.size());
  }
  for (const std::string& name : arguments_.skipped) {
    config_.skipped.push_back(from_option("--skip", [&] { return parse_check(name); }));
  }
  for (const std::string& text : arguments_.where) {
    where_.push_back(from_option("--where", [&] { return Condition::parse(text); }));
  }
  const bool saves_findings = arguments_.command != "replay";
  if (saves_findings) check_writable_folder(arguments_.out);
  check_reports_writable(arguments_);
  known_ = read_known(arguments_.known, catalog(), arguments_.max_bytes,
                      saves_findings ? std::optional(arguments_.out) : std::nullopt);
}

Scope Session::scope() const {
  return {config_.target.chip, where_, !config_.skips(Check::accepted_invalid),
          arguments_.max_bytes};
}

void Session::find_scopes(const std::vector<const Subject*>& subjects) {
  Conditions declared;
  declared.reserve(summary_.device.where.size());
  for (const std::string& text : summary_.device.where) {
    declared.push_back(from_option(summary_.device.spec, [&] { return Condition::parse(text); }));
  }
  // A device declares what all of its operators take, whichever of them this run has.
  std::vector<const Subject*> all;
  for (const Subject& subject : catalog()) all.push_back(&subject);
  from_option(summary_.device.spec, [&] { check_conditions(all, declared); });
  from_option("--where", [&] {
    check_conditions(subjects, where_);
    check_values_possible(subjects, scope());
  });
  Scope both = scope();
  from_option(summary_.device.spec + ": recompiled_for", [&] {
    for (const std::string& text : summary_.device.recompiled_for)
      check_conditions(all, {{both.batched_by.emplace_back(Feature::parse(text))}});
  });
  both.where.insert(both.where.end(), declared.begin(), declared.end());
  for (const Subject* subject : subjects) {
    config_.where.set(subject->name(),
                      scopes_.set(subject->name(), scope_for(*subject, both)).where);
  }
}

bool Session::lacks(Check check) const {
  return contains(summary_.device.unsupported_checks, name_of(check));
}

void Session::open_devices(const std::vector<std::string>& operators) {
  std::vector<std::string> specs = arguments_.devices;
  for (std::string& spec : specs) spec = operators_.device_for(spec, operators);
  const DeviceOptions options{.python = arguments_.python,
                              .in_process = arguments_.command == "fuzz",
                              .timeout_seconds = arguments_.timeout_seconds,
                              .cancelled = &interrupted,
                              .say_while_waiting = say_while_waiting,
                              .operators = operators,
                              .signatures = operators_.signatures_of(operators)};
  // All at once, since each may take seconds to import its libraries.
  std::vector<std::future<std::unique_ptr<Device>>> opening;
  const size_t workers = arguments_.command == "check" ? arguments_.jobs.value_or(specs.size()) : 1;
  opening.reserve(workers);
  for (size_t job = 0; job < workers; ++job) {
    opening.push_back(std::async(job == 0 ? std::launch::deferred : std::launch::async, [&, job] {
      return open_device(specs[job % specs.size()], options);
    }));
  }
  for (auto& device : opening) {
    const DeviceInfo& info = devices_.emplace_back(device.get())->info();
    if (arguments_.target.empty() && info.target != devices_.front()->info().target) {
      throw InputError("--device: {} and {} are different chips, so give --target", specs.front(),
                       info.spec);
    }
  }
  summary_.device = devices_.front()->info();
}

// The command line overrides the device's profile, and adds to its skipped checks.
void Session::obey_declarations() {
  const DeviceInfo& device = summary_.device;
  config_.target = target_for(arguments_, target_of(device.target));
  from_option(device.spec, [&] {
    for (const std::string& name : device.skipped_checks)
      add_once(config_.skipped, parse_check(name));
    if (arguments_.profile.empty() && !device.profile.empty()) {
      config_.target.profile = ProfileChoice::parse(device.profile, config_.target.chip);
    }
  });
  summary_.target = config_.target;
  summary_.skipped = config_.skipped;
}

std::vector<std::string> Session::open_for_any_of(const std::vector<std::string>& operators) {
  open_devices(operators);
  const std::string* own = summary_.device.facts.find(kOperatorsFact);
  return own != nullptr ? split(*own, ' ') : operators;
}

void Session::start_with(std::unique_ptr<Device> device) {
  summary_.device = devices_.emplace_back(std::move(device))->info();
  start({});
}

void Session::start(const std::vector<std::string>& operators) {
  if (devices_.empty()) open_devices(operators);
  obey_declarations();
  std::vector<const Subject*> subjects;
  subjects.reserve(operators.size());
  for (const std::string& name : operators) subjects.push_back(&catalog().at(name));
  find_scopes(subjects);
  const auto jobs = static_cast<int>(arguments_.jobs.value_or(std::ssize(devices_)));
  const Cores cores{std::min(jobs, usable_cores()), usable_cores() > std::ssize(devices_)};
  for (const auto& device : devices_) judges_.emplace_back(catalog(), *device, config_, cores);
  print(describe_settings(arguments_) + describe_device(summary_));
  std::vector<Finding> to_replay;
  std::erase_if(known_, [&](const Finding& finding) {
    if (!contains(operators, finding.minimal.op)) return true;
    const Check check = finding.failure.check;
    const bool is_fatal = is_one_of(check, {Check::crash, Check::timeout}) && lacks(check);
    if (!is_fatal) to_replay.push_back(finding);
    return !is_fatal;
  });
  summary_.fixed = triage_.accept(std::move(to_replay), judges_.front());
}

void Session::keep_record(const std::vector<std::string>& operators, Shard shard) {
  const DeviceInfo& device = summary_.device;
  std::vector<std::string> where = arguments_.where;
  where.insert(where.end(), device.where.begin(), device.where.end());
  summary_.parts = {{.command = arguments_.command,
                     .device = device.spec,
                     .terms = {{"opsieve", OPSIEVE_VERSION},
                               {"operators", join(operators, " ")},
                               {"--device", without_card(device.spec)},
                               {"--target", std::string(name_of(config_.target.chip))},
                               {"--profile", config_.target.profile.text()},
                               {"--seed", std::to_string(arguments_.seed)},
                               {"--where", join(where, " ")},
                               {"--skip", join(names_of(config_.skipped), ",")},
                               {"--unchecked", arguments_.tries_unchecked ? "yes" : "no"},
                               {"--max-bytes", std::to_string(arguments_.max_bytes)}},
                     .limit = limit_of(arguments_),
                     .shard = shard}};
  if (arguments_.command == "check")
    summary_.parts.front().sources = sources_of(device.spec, operators, catalog());
  if (!arguments_.around.empty())
    summary_.parts.front().terms.set("--around", join(arguments_.around, " "));
  const std::filesystem::path file = record_file(arguments_.out, summary_.parts.front());
  check_replaceable(file, FileKind::run_record);
  note_loaded_code();
  std::error_code ignored;
  if (arguments_.resumes && std::filesystem::exists(file, ignored)) {
    resume_from(file, catalog(), DeviceSpec::parse(device.spec).names_a_file(), summary_, triage_);
    print(fmt::format("resuming after {} and {:.1f} s\n", plural(summary_.judged(), "case"),
                      summary_.seconds));
    for (const Finding& finding : triage_.findings()) {
      if (!finding.is_known) print("\n" + describe(finding, catalog()));
    }
  }
  checkpoint();
}

RunSummary Session::results() const {
  RunSummary results = summary_;
  for (Finding& finding : triage_.all_findings()) results.findings.push_back(std::move(finding));
  results.failures_not_pursued = triage_.failures_not_pursued();
  results.was_interrupted = interrupted;
  for (RunPart& part : results.parts) {
    part.cases = results.judged();
    part.seconds = results.seconds;
  }
  return results;
}

void Session::note_loaded_code() {
  if (loaded_code_ == nullptr) return;
  for (const std::string& file : loaded_code_->take_new_files())
    add_loaded_source(file, summary_.parts.front().sources);
}

void Session::checkpoint() {
  if (summary_.parts.empty()) return;
  note_loaded_code();
  write_record(record_file(arguments_.out, summary_.parts.front()), results(), catalog());
}

void Session::print(std::string_view text) const { print_text(arguments_, text); }

void Session::show_progress(int64_t cases, double seconds) {
  const std::string limit = arguments_.seconds ? fmt::format(" of {:g}", *arguments_.seconds) : "";
  const std::string line = fmt::format("{} cases, {:.1f}{} s", with_commas(cases), seconds, limit);
  if (show_passing(line) || seconds < next_logged_progress_) return;
  next_logged_progress_ = 1.2 * seconds + 8;
  show(stderr, line + "\n");
}

int Session::finish() {
  checkpoint();
  const RunSummary run = results();
  // A replay saves nothing, so its files are given as they were named.
  write_reports(arguments_, run, catalog(), arguments_.command == "replay" ? "." : arguments_.out);
  print("\n" + describe(run));
  if (!run.device_error.empty()) throw DeviceError("{}", run.device_error);
  return exit_status_of(run);
}

int run_session(const Arguments& arguments, const std::function<void(Session&)>& work) {
  std::optional<Session> session;
  std::string device_error;
  try {
    work(session.emplace(arguments));
  } catch (const DeviceError& error) {
    if (!interrupted) device_error = error.what();
  } catch (const InputError&) {
    if (!interrupted) throw;
  }
  if (session && !session->judges().empty()) {
    if (!device_error.empty()) session->summary().device_error = device_error;
    return session->finish();
  }
  const std::string device =
      arguments.devices.empty() ? std::string(kDefaultDevice) : arguments.devices.front();
  const RunSummary run{
      .device = {.spec = device}, .device_error = device_error, .was_interrupted = interrupted};
  check_reports_writable(arguments);
  write_reports(arguments, run, Catalog(), ".");
  if (!device_error.empty()) throw DeviceError("{}", device_error);
  return exit_status_of(run);
}

Target target_for(const Arguments& arguments, Target target) {
  if (!arguments.target.empty())
    target = Target::of(from_option("--target", [&] { return parse_chip(arguments.target); }));
  if (!arguments.profile.empty()) {
    target.profile = from_option(
        "--profile", [&] { return ProfileChoice::parse(arguments.profile, target.chip); });
  }
  return target;
}

void stop_on_signals() {
  struct sigaction action{};
  action.sa_handler = [](int) { interrupted = true; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

int status_of(const std::function<int()>& command) {
  const auto report = [](int status, std::string_view kind, const std::exception& error) {
    show(stderr, fmt::format("opsieve: {}{}\n", kind, printable(error.what(), "  ")));
    return status;
  };
  try {
    return command();
  } catch (const InputError& error) {
    return report(kBadInput, "", error);
  } catch (const DeviceError& error) {
    return report(kNoVerdict, "", error);
  } catch (const std::bad_alloc& error) {
    return report(kNoVerdict, "out of memory, so lower --max-bytes: ", error);
  } catch (const std::exception& error) {
    return report(kNoVerdict, "internal error: ", error);
  }
}

}  // namespace opsieve
