#include "adapters/worker/supervisor.h"

#include <algorithm>

#include "adapters/worker/process.h"
#include "adapters/worker/timeout_policy.h"
#include "core/util/lists.h"

namespace opsieve::worker {
namespace {

using Kind = Process::Event::Kind;
using Status = Outcome::Status;

constexpr double kSecondsToOpen = 300;
constexpr double kSecondsToPlan = 10;
constexpr size_t kLastLines = 12;
constexpr size_t kLongestLine = 300;
// A card that faults by chance must not be taken for a dead one.
constexpr int kHealthTries = 3;

int64_t bytes_of(const Call& call) {
  int64_t bytes = 0;
  for (const auto& [name, input] : call.inputs) bytes += input.count() * size_of(input.dtype);
  for (const auto& [name, output] : call.outputs)
    bytes += element_count(output.shape) * size_of(output.dtype);
  return bytes;
}

std::string_view first_line(std::string_view text) { return text.substr(0, text.find('\n')); }

class Supervisor final : public Device {
 public:
  Supervisor(std::string spec, std::unique_ptr<Protocol> protocol, const DeviceOptions& options)
      : spec_(std::move(spec)),
        protocol_(std::move(protocol)),
        timeout_seconds_(options.timeout_seconds),
        process_(protocol_->arguments(), arena_.file(), options.cancelled) {
    process_.on_long_wait = [this, say = options.say_while_waiting](double waited, double limit) {
      if (say)
        say(fmt::format("{}: no answer for {:.0f} s; waiting up to {:.0f} s", spec_, waited,
                        limit));
    };
    std::optional<DeviceInfo> info = start_worker();
    if (!info) throw DeviceError("{}: interrupted while it started", spec_);
    info_ = with_memory_checks(std::move(*info));
    std::erase(info_.unsupported_checks, "crash");
    std::erase(info_.unsupported_checks, "timeout");
  }

  const DeviceInfo& info() const override { return info_; }
  double seconds_compiling() const override { return process_.seconds_compiling(); }

  Outcome run(const Call& call) override { return run_during(call, {}); }

  Outcome run_during(const Call& call, const IdleTask& idle_task) override {
    Attempt attempt = run_with_retry(call, idle_task);
    if (attempt.hit_bad_address && call.at_guard_page && info_.uses_host_memory) {
      attempt.outcome = explain_bad_address(call, std::move(attempt.outcome));
    }
    if (attempt.outcome.device_faulted) check_health(attempt.outcome);
    if (attempt.outcome.status == Status::answered) keep_if_smallest(call);
    return std::move(attempt.outcome);
  }

  // A call whose planning crashes has no plan. Running it is what makes that a finding.
  std::optional<Plan> plan(const Call& outline) override {
    if (!info_.can_plan || has_hung_planning_ || !ensure_worker()) return std::nullopt;
    has_served_ = true;
    const Process::Event event = process_.ask(protocol_->request_plan(outline), kSecondsToPlan, {});
    has_hung_planning_ = event.kind == Kind::silent;
    return event.kind == Kind::message ? protocol_->read_plan(event.text) : std::nullopt;
  }

  std::vector<CoveragePoint> take_coverage() override { return protocol_->take_coverage(); }

  bool restart() override {
    if (has_served_) process_.kill();
    return true;
  }

 private:
  struct Attempt {
    Outcome outcome;
    double seconds = 0;
    bool was_silent = false;
    bool hit_bad_address = false;
  };

  // Empty if cancelled.
  std::optional<DeviceInfo> start_worker() {
    warm_operators_.clear();
    has_served_ = false;
    const Process::Event event = process_.start(kSecondsToOpen);
    if (event.kind == Kind::message) return protocol_->read_greeting(event.text);
    if (process_.is_cancelled()) return std::nullopt;
    throw DeviceError("{}: the worker {} as it started{}", spec_,
                      event.kind == Kind::ended ? event.text : "hung", last_lines());
  }

  bool ensure_worker() {
    try {
      return process_.has_worker() || (!process_.is_cancelled() && start_worker());
    } catch (const Error& error) {
      throw DeviceError("the device does not start again: {}", error.what());
    }
  }

  // Each after a newline.
  std::string last_lines() const {
    std::vector<std::string> lines = split(process_.last_words(), '\n');
    std::erase_if(lines,
                  [&](const auto& line) { return line.empty() || protocol_->is_noise(line); });
    std::string text;
    for (size_t i = lines.size() - std::min(lines.size(), kLastLines); i < lines.size(); ++i) {
      const std::string& line = lines[i];
      text += "\n" + (line.size() > kLongestLine ? line.substr(0, kLongestLine) + "..." : line);
    }
    return text;
  }

  TimeoutPolicy& timeout_policy_for(const Call& call) {
    TimeoutPolicy* policy = timeouts_.find(call.op);
    return policy != nullptr ? *policy : timeouts_.set(call.op, TimeoutPolicy(timeout_seconds_));
  }

  bool is_cold(const Call& call) const {
    return !process_.has_worker() || !contains(warm_operators_, call.op);
  }

  TimeoutPolicy::Limits limits_for(const Call& call) {
    return timeout_policy_for(call).limits(bytes_of(call), is_cold(call));
  }

  Attempt try_once(const Call& call, double limit_seconds, std::string_view lone_at_page = {},
                   const IdleTask& idle_task = {}) {
    const auto interrupted = [] { return Attempt{{Status::exhausted, "interrupted"}}; };
    if (!ensure_worker()) return interrupted();
    const Staging staging(arena_, call, info_, lone_at_page);
    std::variant<std::string, Outcome> request = protocol_->request(staging);
    if (auto* outcome = std::get_if<Outcome>(&request)) return {std::move(*outcome)};

    has_served_ = true;
    const Process::Event event =
        process_.ask(std::get<std::string>(request), limit_seconds, idle_task);
    if (event.kind == Kind::message) return take_reply(call, staging, event);
    // Whoever signalled opsieve may have signalled the worker too.
    if (process_.is_cancelled()) return interrupted();
    if (event.kind == Kind::still_compiling) return {{Status::exhausted, "compiling did not end"}};
    if (event.kind == Kind::silent)
      return {.outcome = {Status::timed_out, last_lines()}, .was_silent = true};
    return {.outcome = {Status::crashed, "the worker " + event.text + last_lines()},
            .hit_bad_address = event.text.ends_with("SIGSEGV")};
  }

  Attempt take_reply(const Call& call, const Staging& staging, const Process::Event& event) {
    Outcome outcome;
    try {
      outcome = staging.finish(protocol_->read_reply(event.text, staging));
    } catch (const InputError& error) {
      process_.kill();
      return {{Status::crashed, fmt::format("the worker's reply is garbled\n{}", error.what())}};
    }
    if (outcome.status == Status::answered) {
      timeout_policy_for(call).note_answer(bytes_of(call), is_cold(call), event.seconds);
      add_once(warm_operators_, call.op);
    }
    if (outcome.device_faulted) {
      outcome.message += last_lines();
      process_.kill();
    }
    return {std::move(outcome), event.seconds};
  }

  Attempt run_with_retry(const Call& call, const IdleTask& idle_task) {
    const TimeoutPolicy::Limits limits = limits_for(call);
    Attempt first = try_once(call, limits.first, {}, idle_task);
    if (!first.was_silent) return first;
    Attempt second = try_once(call, limits.second);
    TimeoutPolicy& policy = timeout_policy_for(call);
    if (second.was_silent) {
      second.outcome.message = fmt::format(
          "no answer in {:.2g} s, nor in {:.3g} s when tried again{}{}", limits.first,
          limits.second, policy.has_hung() ? " (short limits, after a longer hang)" : "",
          second.outcome.message);
      if (!policy.has_hung()) check_health(second.outcome);
      policy.note_hang();
    } else if (second.seconds > limits.first / 2) {
      // It is only slow, perhaps because it compiles for each new shape.
      policy.note_answer(bytes_of(call), false, second.seconds);
    } else if (second.outcome.status == Status::answered && policy.note_stall()) {
      policy.note_hang();
      first.outcome.message =
          fmt::format("no answer in {:.3g} s, for the second time, though a new worker answers{}",
                      limits.first, first.outcome.message);
      return first;
    }
    return second;
  }

  // A write to a guard page is the overrun that a band would show, and must not make a second
  // finding. A read shows only there, so it is traced to its tensor.
  Outcome explain_bad_address(const Call& call, Outcome crash) {
    Call banded = call;
    banded.at_guard_page = false;
    const double limit = limits_for(call).second;
    Outcome outcome = try_once(banded, limit).outcome;
    if (!outcome.memory_faults.empty() || outcome.status == Status::exhausted) return outcome;
    std::vector<std::string> names = call.inputs.names();
    for (const auto& [name, output] : call.outputs) add_once(names, name);
    for (const std::string& name : names) {
      if (!process_.has_worker()) break;
      // Twice, since the first crash may be owed to the calls before it.
      if (try_once(banded, limit, name).hit_bad_address &&
          try_once(banded, limit, name).hit_bad_address) {
        crash.message.insert(first_line(crash.message).size(), ", reading past the end of " + name);
      }
    }
    process_.kill();
    return crash;
  }

  void keep_if_smallest(const Call& call) {
    const auto is_empty = [](const auto& entry) { return entry.second.count() == 0; };
    if (known_good_ && bytes_of(call) >= bytes_of(*known_good_)) return;
    // A call with nothing to compute may never reach the card.
    if (std::ranges::none_of(call.inputs, is_empty)) known_good_ = call;
  }

  void check_health(const Outcome& fault) {
    if (!known_good_) return;
    Attempt attempt;
    for (int tries = 0; tries < kHealthTries; ++tries) {
      attempt = try_once(*known_good_, limits_for(*known_good_).second);
      if (attempt.outcome.status == Status::answered || process_.is_cancelled()) {
        // The next call starts afresh, as it does after any crash.
        process_.kill();
        return;
      }
    }
    throw DeviceError(
        "{}: the device has not recovered from this fault: {}\n"
        "a call of {} that it answered before now gives: {}",
        spec_, first_line(fault.message), known_good_->op,
        attempt.was_silent ? "no answer" : first_line(attempt.outcome.message));
  }

  std::string spec_;
  std::unique_ptr<Protocol> protocol_;
  std::optional<double> timeout_seconds_;
  Arena arena_;
  Process process_;
  DeviceInfo info_;
  Named<TimeoutPolicy> timeouts_;
  bool has_hung_planning_ = false;
  // Of the present worker.
  bool has_served_ = false;
  std::vector<std::string> warm_operators_;
  std::optional<Call> known_good_;
};

}  // namespace

std::unique_ptr<Device> supervise(std::string spec, std::unique_ptr<Protocol> protocol,
                                  const DeviceOptions& options) {
  return std::make_unique<Supervisor>(std::move(spec), std::move(protocol), options);
}

}  // namespace opsieve::worker
