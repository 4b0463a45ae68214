#include "cli/session.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <future>

#include "adapters/guard/heap.h"
#include "adapters/open.h"
#include "campaign/case_inputs.h"
#include "campaign/clock.h"
#include "campaign/report.h"
#include "cli/status.h"
#include "core/files.h"
#include "core/lists.h"
#include "properties/generate.h"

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

Target target_for(const Arguments& arguments, std::string_view device_target) {
  const std::string_view name = !arguments.target.empty() ? arguments.target
                                : !device_target.empty()  ? device_target
                                                          : "generic";
  Target target = Target::of(from_option("--target", [&] { return parse_chip(name); }));
  if (!arguments.profile.empty()) {
    target.profile = from_option(
        "--profile", [&] { return ProfileChoice::parse(arguments.profile, target.chip); });
  }
  return target;
}

bool has_progress_line() { return isatty(STDERR_FILENO) == 1; }

void clear_progress() {
  if (has_progress_line()) std::fputs("\r\033[K", stderr);
}

std::string heading(const RunSummary& summary) {
  std::vector<std::string> facts;
  for (const auto& [name, fact] : summary.device.facts) {
    // Those of each operator, such as library.mhc_pre, are left to the JSON and the findings.
    if (name.find('.') == std::string::npos) facts.push_back(fmt::format("{} {}", name, fact));
  }
  std::string text =
      "device " + summary.device.spec + (facts.empty() ? "" : " (" + join(facts, ", ") + ")");
  text += fmt::format(", target {}", name_of(summary.target.chip));
  if (summary.target.profile != Target::of(summary.target.chip).profile)
    text += ", profile " + summary.target.profile.text();
  if (summary.seed) text += fmt::format(", seed {}", *summary.seed);
  if (!summary.device.where.empty()) text += ", only " + join(summary.device.where, " and ");
  const std::string& notice = summary.device.notice;
  return printable((notice.empty() ? "" : notice + "\n") + text) + "\n";
}

}  // namespace

Session::Session(Arguments arguments)
    : arguments_(std::move(arguments)),
      operators_(arguments_),
      standard_{target_for(arguments_, ""), {}, arguments_.tries_unchecked, arguments_.max_bytes},
      triage_({.out = arguments_.out,
               .seconds_per_finding = arguments_.shrink_seconds,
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
    standard_.skipped.push_back(from_option("--skip", [&] { return parse_check(name); }));
  }
  for (const std::string& text : arguments_.where) {
    where_.push_back(from_option("--where", [&] { return Condition::parse(text); }));
  }
  if (arguments_.command != "replay") check_writable_folder(arguments_.out);
  if (!arguments_.json.empty() && arguments_.json != "-") check_writable_file(arguments_.json);
  known_ = read_known(arguments_.known, catalog(), arguments_.max_bytes);
}

Scope Session::scope() const {
  return {standard_.target.chip, where_, !standard_.skips(Check::accepted_invalid),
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
  from_option(summary_.device.spec, [&] { check_features_exist(all, declared); });
  from_option("--where", [&] { check_features_exist(subjects, where_); });
  Conditions batched;
  batched.reserve(summary_.device.recompiled_for.size());
  for (const std::string& feature : summary_.device.recompiled_for) {
    batched.push_back({feature, Condition::Test::none_of, {Value()}});
  }
  from_option(summary_.device.spec + ": recompiled_for",
              [&] { check_features_exist(all, batched); });
  Scope both = scope();
  both.batched_by = summary_.device.recompiled_for;
  both.where.insert(both.where.end(), declared.begin(), declared.end());
  for (const Subject* subject : subjects) {
    standard_.where.set(subject->name(),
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
  standard_.target = target_for(arguments_, device.target);
  from_option(device.spec, [&] {
    for (const std::string& name : device.skipped_checks)
      add_once(standard_.skipped, parse_check(name));
    if (arguments_.profile.empty() && !device.profile.empty()) {
      standard_.target.profile = ProfileChoice::parse(device.profile, standard_.target.chip);
    }
  });
  summary_.target = standard_.target;
  summary_.skipped = standard_.skipped;
}

void Session::start(const std::vector<std::string>& operators) {
  open_devices(operators);
  obey_declarations();
  std::vector<const Subject*> subjects;
  subjects.reserve(operators.size());
  for (const std::string& name : operators) subjects.push_back(&catalog().at(name));
  find_scopes(subjects);
  const auto jobs = static_cast<int>(arguments_.jobs.value_or(std::ssize(devices_)));
  const Cores cores{std::min(jobs, usable_cores()), usable_cores() > std::ssize(devices_)};
  for (const auto& device : devices_) judges_.emplace_back(catalog(), *device, standard_, cores);
  print(heading(summary_));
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

void Session::print(std::string_view text) const {
  clear_progress();
  // With the JSON on stdout, nothing else may be.
  std::FILE* stream = arguments_.json == "-" ? stderr : stdout;
  std::fwrite(text.data(), 1, text.size(), stream);
  std::fflush(stream);
}

void Session::show_progress(int64_t cases, double seconds) const {
  if (!has_progress_line()) return;
  const std::string limit = arguments_.seconds ? fmt::format(" of {:g}", *arguments_.seconds) : "";
  fmt::print(stderr, "\r\033[K{} cases, {:.1f}{} s", with_commas(cases), seconds, limit);
}

int Session::finish() {
  summary_.findings.insert(summary_.findings.end(), triage_.findings().begin(),
                           triage_.findings().end());
  summary_.failures_not_pursued = triage_.failures_not_pursued();
  if (!arguments_.json.empty()) {
    // A replay saves nothing, so its files are given as they were named.
    write_json(arguments_.json,
               run_json(summary_, arguments_.command == "replay" ? "." : arguments_.out));
  }
  print("\n" + describe(summary_) + (interrupted ? "interrupted\n" : ""));
  if (!summary_.device_error.empty()) throw DeviceError("{}", summary_.device_error);
  if (summary_.new_findings() > 0) return kFindings;
  // A device that only ever refuses has shown nothing, unless refusing was all that was asked.
  const bool is_stored = is_one_of(arguments_.command, {"replay", "minimize"});
  const bool has_judged =
      std::any_of(summary_.operators.begin(), summary_.operators.end(), [&](const auto& entry) {
        return entry.second.judged() > (is_stored ? 0 : entry.second.rejected);
      });
  if (!has_judged) throw DeviceError("nothing was judged");
  return kNothingFound;
}

void stop_on_signals() {
  struct sigaction action{};
  action.sa_handler = [](int) { interrupted = true; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

void write_json(const std::string& file, const Json& json) {
  if (file != "-") return write_file(file, json.text());
  fmt::print("{}", json.text());
  std::fflush(stdout);
}

int status_of(const std::function<int()>& command) {
  const auto report = [](int status, std::string_view kind, const std::exception& error) {
    clear_progress();
    fmt::print(stderr, "opsieve: {}{}\n", kind, printable(error.what(), "  "));
    return status;
  };
  try {
    return command();
  } catch (const InputError& error) {
    return report(kBadInput, "", error);
  } catch (const DeviceError& error) {
    return report(kNothingJudged, "", error);
  } catch (const std::bad_alloc& error) {
    return report(kNothingJudged, "out of memory, so lower --max-bytes: ", error);
  } catch (const std::exception& error) {
    return report(kNothingJudged, "internal error: ", error);
  }
}

}  // namespace opsieve
